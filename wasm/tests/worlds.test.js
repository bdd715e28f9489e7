import assert from "node:assert/strict";
import test from "node:test";
import { cameraFromFov, Device } from "bitray";
import { assertNear, IDENTITY, MISS, refusal, square, translation } from "./support.js";

const device = Device.cpu();
const ahead = cameraFromFov(IDENTITY, 10, 1);
const ball = { kind: "sphere", radius: 0.5, material: { color: [1, 0, 0] } };

/** Two worlds of one ball, 3 and 4 m ahead of their one-pixel cameras. */
function worlds(fidelity) {
    const settings = { width: 1, height: 1, cameras: 2, overlays: 2, slotsPerOverlay: 1, fidelity };
    const renderer = device.renderer(device.sceneOfShapes([]), { ...settings, outputs: ["rgb", "depth", "instance"] });
    const asset = device.assetOfShapes([ball]);
    const placements = [0, 1].map((overlay) => renderer.spawn(overlay, asset));
    renderer.setCameras([...ahead, ...ahead]);
    const turns = Array(4).fill([2, 0, 0, 0]).flat();
    renderer.gatherPartPoses([9, 9, 9, 3, 0, 0, 9, 9, 9, 4, 0, 0], turns, [1], "wxyz");
    return { renderer, placements };
}

test("each shape is where its sizes say", () => {
    const shapes = [
        [{ kind: "sphere", radius: 0.5 }, 2.5],
        [{ kind: "ellipsoid", radii: [0.25, 1, 1] }, 2.75],
        [{ kind: "capsule", radius: 0.75, height: 1 }, 2.25],
        [{ kind: "cylinder", radius: 1, height: 1 }, 2],
        [{ kind: "cuboid", size: [3, 1, 1] }, 1.5],
    ];
    const wall = device.loadScene(square({ distance: 9 }));
    for (const [shape, depth] of shapes) {
        const scene = device.withShapes(wall, [{ ...shape, transform: translation([3, 0, 0]), semantic: 7 }]);
        const renderer = device.renderer(scene, { width: 1, height: 1, outputs: ["depth", "semantic"] });
        renderer.setCameras(ahead);
        const frame = renderer.render();
        assertNear([...frame.depth, ...frame.semantic], [depth, 7]);
    }
    const floor = device.sceneOfShapes([{ kind: "endless_plane" }]);
    assertNear(device.renderer(floor).cast([0, 0, 3, 4, 0, -3]).range, [5]);
});

test("each world has its own sizes, colours, geometries, materials and visibility", () => {
    const { renderer, placements } = worlds("low");
    assertNear(renderer.render().depth, [2.5, 3.5]);
    renderer.setPartSizes([1, 1, 1, 2, 2, 2]);
    renderer.setPartColors([0, 1, 0, -1, 0, 0]);
    assertNear(renderer.render().depth, [2.5, 3]);
    assert.deepEqual([...renderer.render().rgb], [0, 255, 0, 255, 255, 0, 0, 255]);
    renderer.definePartMaterials([{ color: [0, 0, 1] }]);
    renderer.setPartMaterials(Int32Array.of(-1, 0));
    assert.deepEqual([...renderer.render().rgb.slice(4)], [0, 0, 255, 255]);
    renderer.definePartGeometries(device.assetOfShapes([{ kind: "cuboid", size: [2, 2, 2] }]));
    renderer.setPartGeometries([0, -1]);
    assertNear(renderer.render().depth, [2, 3]);
    renderer.setPartVisibility([false, true]);
    assert.deepEqual([...renderer.render().instance], [MISS, 1]);
    renderer.setExcluded(1, placements[1]);
    assert.deepEqual([...renderer.render().instance], [MISS, MISS]);
});

test("each world has its own lights", () => {
    const { renderer } = worlds("veryhigh");
    renderer.setLights(1, [{ kind: "directional", direction: [1, 0, 0], intensity: [2, 2, 2] }]);
    const [lit, , , , same] = renderer.render().rgb;
    renderer.setLightDirections([1, 0, 0, -1, 0, 0]);
    const [still, , , , dark] = renderer.render().rgb;
    assert.ok(lit === same && lit === still && dark < lit - 80, `${lit} and ${dark}`);
});

test("cameras follow bodies", () => {
    const { renderer } = worlds("low");
    renderer.gatherCameras([1, 0, 0, 9, 0, 0], [0, 0, 0, 1, 0, 0, 1, 0], ahead, [0], "xyzw");
    assertNear(renderer.render().depth, [1.5, 4.5]);
});

test("one query serves many worlds", async () => {
    const { renderer } = worlds("low");
    const rays = [0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0];
    assertNear(renderer.cast(rays, [1, 0]).range, [3.5, 2.5]);
    assertNear((await renderer.castAsync(rays, 1)).range, [3.5, 3.5]);
    assert.throws(() => renderer.cast(rays, [0, 1, 0]), refusal(/cameras/));
    assert.deepEqual(renderer.isClear([2.4, 0, 0, 2.4, 0, 0], 0.2, [0, 1]), [false, true]);

    const region = [2.5, -0.5, -0.5, 4.5, 0.5, 0.5];
    const free = renderer.sampleFreeSpace(region, 50, 0.1, 5, [0, 1]);
    for (let k = 0; k < 100; k++) {
        const [x, y, z] = free.slice(3 * k);
        assert.ok(Math.hypot(x - (k < 50 ? 3 : 4), y, z) > 0.5999);
    }
    assert.deepEqual(free.slice(150), renderer.sampleFreeSpace(region, 50, 0.1, 5, 1));
});

test("a bad description is named", () => {
    assert.throws(() => device.sceneOfShapes([{ kind: "cone" }]), refusal(/cone/));
    assert.throws(() => device.sceneOfShapes([{ ...ball, radious: 1 }]), refusal(/radious/));
    assert.throws(() => device.assetOfShapes([{ ...ball, radius: -1 }]), refusal(/Sphere/));
    assert.throws(() => worlds("low").renderer.setPartVisibility([0.5, 1]), refusal(/shown/));
});
