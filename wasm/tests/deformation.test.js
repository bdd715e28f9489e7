import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";
import { cameraFromFov, Device, poseLookingAt } from "bitray";
import { assertNear, refusal } from "./support.js";

const device = Device.cpu();
const sheetAt = (z) => [-9, -9, z, 9, -9, z, 0, 9, z];
const sheet = { positions: sheetAt(0), triangles: Int32Array.of(0, 1, 2) };

/** Two worlds of an asset, seen from 2 m above it and 2 m to its side. */
function worlds(asset, side) {
    const batch = { cameras: 2, overlays: 2, slotsPerOverlay: asset.info().parts.length };
    const renderer = device.renderer(device.sceneOfShapes([]), { width: side, height: side, outputs: ["depth"], ...batch });
    const camera = cameraFromFov(poseLookingAt([2, 0, 2], [0, 0, 0]), 70, 1);
    renderer.setCameras([...camera, ...camera]);
    return { renderer, placements: [0, 1].map((overlay) => renderer.spawn(overlay, asset)) };
}

test("each world has its own vertices or heights", () => {
    const cloth = worlds(device.assetOfMeshes([sheet]), 1);
    cloth.renderer.setVertices(cloth.placements[1], sheetAt(1));
    assertNear(cloth.renderer.render().depth, [2 * Math.SQRT2, Math.SQRT2]);
    const terrain = worlds(device.assetOfMeshes([{ ...sheet, deformation: "heights" }]), 1);
    terrain.renderer.setHeights(terrain.placements[0], [-1, -1, -1]);
    assertNear(terrain.renderer.render().depth, [3 * Math.SQRT2, 2 * Math.SQRT2]);
    assert.throws(() => terrain.renderer.setVertices(terrain.placements[0], sheetAt(1)), /deforms by its vertices/);
    assert.throws(() => device.assetOfMeshes([{ ...sheet, triangles: [0, 1] }]), refusal(/three indices/));
});

test("each world plays a clip at its own time", () => {
    const fan = device.loadAnimation(readFileSync(new URL("../../examples/models/fan.gltf", import.meta.url)));
    assert.equal(fan.info().clips[0].name, "Spin");
    const { renderer, placements } = worlds(fan, 32);
    const at = (...times) => {
        times.forEach((seconds, world) => renderer.setPosture(placements[world], fan, seconds));
        const { depth } = renderer.render();
        return [depth.slice(0, 1024), depth.slice(1024)];
    };
    const [start, later] = at(0, 0.1);
    assert.notDeepEqual(start, later);
    assert.deepEqual(at(0.1, 0), [later, start]);
    assert.throws(() => renderer.setPosture(placements[0], device.quadrotor(), 0), /loadAnimation/);
});
