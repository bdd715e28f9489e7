import assert from "node:assert/strict";
import test from "node:test";
import { cameraFromFov, cameraFromIntrinsics, colorize, Device, poseFromQuaternion, poseLookingAt } from "bitray";
import { assertNear, IDENTITY, MISS, square, translation } from "./support.js";

const device = Device.cpu();
const wall = device.loadScene(square());
const ahead = cameraFromFov(IDENTITY, 90, 1);

test("a wall has its distance, colour and normal", () => {
    const outputs = ["rgb", "depth", "instance", "normals", "probe_distance"];
    const renderer = device.renderer(wall, { width: 3, height: 1, cameras: 2, fidelity: "low", probes: 1, outputs });
    renderer.setCameras([...ahead, ...cameraFromFov(poseLookingAt([0, 0, 0], [-1, 0, 0]), 90, 1)]);
    const frame = renderer.render();
    assert.deepEqual(Object.keys(frame), outputs);
    assert.deepEqual(frame.rgb.slice(0, 4), Uint8ClampedArray.of(255, 0, 0, 255));
    assert.deepEqual(frame.instance, Uint32Array.of(0, 0, 0, MISS, MISS, MISS));
    assertNear(frame.depth.subarray(0, 3), [2, 2, 2]);
    assertNear(frame.normals.subarray(0, 3), [-1, 0, 0]);
    assertNear(frame.probe_distance.subarray(0, 1), [2]);
    assert.deepEqual([frame.depth[3], frame.probe_distance[1]], [Infinity, Infinity]);
    assert.deepEqual([...colorize("instance", frame.instance).slice(-4)], [0, 0, 0, 255]);
});

test("a file loads from a buffer, or from a view into a larger one", () => {
    const file = square({ name: "Wand ❤" });
    const larger = new Uint8Array(file.length + 10);
    larger.set(file, 3);
    for (const bytes of [new Uint8Array(file).buffer, new DataView(larger.buffer, 3, file.length)]) {
        const { instances, triangles, bounds } = device.loadScene(bytes).info();
        assert.deepEqual([instances, triangles], [["Wand ❤"], 2]);
        assertNear(bounds, [2, -10, -10, 2, 10, 10]);
    }
});

test("a frame stays as it is while the renderer goes on and memory grows", async () => {
    const renderer = device.renderer(wall, { width: 2, height: 2 });
    const first = renderer.render();
    renderer.setCameras(cameraFromFov(translation([1, 0, 0]), 90, 1));
    renderer.resize(1500, 1500);
    const { depth } = await renderer.renderAsync();
    assert.equal(depth.length, 1500 * 1500);
    assertNear([depth[0], ...first.depth], [1, 2, 2, 2, 2]);
});

test("a camera that moves sideways sees the flow of its motion", () => {
    const renderer = device.renderer(wall, { width: 8, height: 8, outputs: ["flow_backward"] });
    // At 2 m a pixel is half a metre wide, and a camera that was to the left saw everything further right.
    renderer.setCameras(ahead, { previous: cameraFromFov(translation([0, 1.5, 0]), 90, 1) });
    assertNear(renderer.render().flow_backward.subarray(0, 2), [3, 0], 1e-4);
});

test("an overlay is posed, scaled and removed, and only the cameras that have it see it", () => {
    const outputs = ["depth", "instance"];
    const settings = { width: 1, height: 1, cameras: 2, overlays: 1, slotsPerOverlay: 1, outputs };
    const renderer = device.renderer(wall, settings);
    const placement = renderer.spawn(0, device.loadAsset(square({ distance: 1 })));
    renderer.setOverlays(0, [0]);
    renderer.setBase(placement, translation([0.25, 0, 0]));
    renderer.setScale(placement, [0.5, 1, 1]);
    assertNear(renderer.render().depth, [0.75, 2]);
    renderer.setPartPoses(placement, translation([1, 0, 0]));
    assertNear(renderer.render().depth, [1.5, 2]);
    assert.deepEqual(renderer.render().instance, Uint32Array.of(1, 0));
    renderer.despawn(placement);
    assertNear(renderer.render().depth, [2, 2]);
});

test("a joint turns its own propeller alone", () => {
    const quadrotor = device.quadrotor();
    assert.equal(quadrotor.info().joints, 4);
    const renderer = device.renderer(wall, { overlays: 1, slotsPerOverlay: 5, outputs: ["instance"] });
    const drone = renderer.spawn(0, quadrotor);
    renderer.setOverlays(0, [0]);
    renderer.setCameras(cameraFromFov(poseLookingAt([0, 0, 0.5], [0, 0, 0]), 45, 1));
    const before = renderer.render().instance;
    renderer.setJoints(drone, [0, 0, 1, 0]);
    const moved = [...renderer.render().instance].flatMap((id, k) => (id === before[k] ? [] : [[id, before[k]]]));
    const thirdPropeller = wall.info().instances.length + 3;
    assert.ok(moved.length > 10 && moved.every((ids) => ids.includes(thirdPropeller)));
});

test("each camera has its own scene and exposure", () => {
    const renderer = device.renderer(wall, { width: 1, height: 1, cameras: 2, fidelity: "medium" });
    renderer.setScene(1, device.loadScene(square({ distance: 5 })));
    renderer.setExposure(1, 0);
    const { depth, rgb } = renderer.render();
    assertNear(depth, [2, 5]);
    assert.deepEqual([rgb[0], rgb[4]], [255, 0]);
});

test("rays are cast", () => {
    const { range, instance } = device.renderer(wall).cast([0, 0, 0, 4, 3, 0, 0, 0, 0, -1, 0, 0]);
    assertNear([range[0]], [2.5]);
    assert.deepEqual([range[1], ...instance], [Infinity, 0, MISS]);
});

test("poses and cameras are built as the conventions say", () => {
    assertNear(poseFromQuaternion([1, 2, 3], [0, 0, 1, 1]), [0, -1, 0, 1, 1, 0, 0, 2, 0, 0, 1, 3]);
    assertNear(ahead, [0, 0, 0, 1, 1, 1, 0, -2, 0, 0, 0, -2]);
    assertNear(cameraFromIntrinsics(IDENTITY, [32, 0, 31.5, 0, 32, 31.5, 0, 0, 1], 64, 64), [...ahead]);
});

test("the back of a one-sided wall shows only with twoSided", () => {
    const fromBehind = cameraFromFov(poseLookingAt([3, 0, 0], [0, 0, 0]), 90, 1);
    for (const [twoSided, depth] of [[false, Infinity], [true, 1]]) {
        const renderer = device.renderer(wall, { width: 1, height: 1, twoSided });
        renderer.setCameras(fromBehind);
        assert.equal(renderer.render().depth[0], depth);
    }
});
