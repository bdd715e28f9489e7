// A small machine, whose memory ends long before WebAssembly's addresses do.

import assert from "node:assert/strict";
import test from "node:test";
import { setFlagsFromString } from "node:v8";

const PAGES_IN_256_MIB = 4096;
setFlagsFromString(`--wasm-max-mem-pages=${PAGES_IN_256_MIB}`);
const { Device } = await import("bitray");
const { refusal, square } = await import("./support.js");

const device = Device.cpu();
const wall = device.loadScene(square());

function rendered(settings) {
    const renderer = device.renderer(wall, settings);
    try {
        renderer.render();
        return renderer;
    } catch (error) {
        renderer.free();
        throw error;
    }
}

/** A scene of 100,000 triangles that are flattened, and differ from every other call's. */
function crowd(index) {
    const change = (json) => {
        json.nodes = Array.from({ length: 50 }, (_, k) => ({ mesh: 0, translation: [k, index, 0] }));
        json.scenes[0].nodes = [...json.nodes.keys()];
        json.meshes[0].primitives = Array(1000).fill(json.meshes[0].primitives[0]);
    };
    return device.loadScene(square({ change }));
}

const makers = {
    "large images": () => rendered({ width: 1024, height: 512, outputs: ["normals", "points"] }),
    "many cameras": () => rendered({ width: 1, height: 1, cameras: 20_000 }),
    "many slots": () => rendered({ width: 1, height: 1, overlays: 1, slotsPerOverlay: 50_000 }),
    scenes: crowd,
};

for (const [name, make] of Object.entries(makers)) {
    test(`${name} fill memory, and that is an exception`, () => {
        const kept = [];
        assert.throws(() => {
            while (kept.length < 200) kept.push(make(kept.length));
        }, refusal(/not enough memory/));
        assert.ok(kept.length > 1);
        kept.forEach((held) => held.free());
        assert.deepEqual(device.renderer(wall, { width: 1, height: 1 }).render().depth, Float32Array.of(2));
    });
}
