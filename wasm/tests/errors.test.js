// Each refusal is an exception, after which everything still works.

import assert from "node:assert/strict";
import test from "node:test";
import { crc32 } from "node:zlib";
import { cameraFromFov, Device } from "bitray";
import { IDENTITY, refusal, square } from "./support.js";

const device = Device.cpu();
const wall = device.loadScene(square());
const renderer = device.renderer(wall, { width: 2, height: 2, overlays: 1, slotsPerOverlay: 1 });
const expected = renderer.render();

function refuses(message, action) {
    assert.throws(action, refusal(message));
    assert.deepEqual(renderer.render(), expected);
}

test("bad files", () => {
    refuses(/^notes\.txt: /, () => device.loadScene(Buffer.from("hello"), "notes.txt"));
    refuses(/truncated/, () => device.loadScene(square().subarray(0, 100)));
    refuses(/./, () => device.loadAsset(new Uint8Array()));
    refuses(/typed array/, () => device.loadScene("scene.glb"));
    refuses(/separate file/, () => device.loadScene(square({ change: (json) => (json.buffers[0].uri = "a.bin") })));
});

test("files past the limits", () => {
    const chain = Array.from({ length: 5000 }, (_, k) => ({ children: [k + 1] }));
    const indices = { bufferView: 0, componentType: 5125, count: 3, type: "SCALAR" };
    const indexed = (json) => (json.meshes[0].primitives[0].indices = json.accessors.push(indices) - 1);
    for (const [message, options] of [
        [/NaN/, { distance: NaN }],
        [/16777216/, { distance: 2e7 }],
        [/node 0/, { change: (json) => (json.nodes[0].children = [0]) }],
        [/4096/, { change: (json) => (json.nodes = [...chain, {}]) }],
        [/beyond its 6 vertices/, { change: indexed }],
        [/not a relative path/, { change: (json) => (json.buffers[0].uri = "https://example.invalid/a.bin") }],
    ]) {
        refuses(message, () => device.loadScene(square(options)));
    }
});

test("settings past the limits", () => {
    refuses(/32768/, () => device.renderer(wall, { width: 32769 }));
    refuses(/16777216/, () => device.renderer(wall, { cameras: 2 ** 24 + 1 }));
    refuses(/1024/, () => device.renderer(wall, { blur: 1025 }));
    refuses(/256/, () => device.renderer(wall, { integrator: "path", maxBounces: 257 }));
});

test("no change to one byte of a file traps", () => {
    const file = square();
    for (const index of file.keys()) {
        for (const byte of [0, 0x39, 0xff]) {
            try {
                device.loadScene(Uint8Array.from(file).with(index, byte)).free();
            } catch (error) {
                assert.ok(refusal(/./)(error), `${byte} at ${index}: ${error}`);
            }
        }
    }
});

test("counts and offsets that pass 32 bits when multiplied or added", () => {
    for (const value of [2 ** 26 * 1.3, 2 ** 30, 2 ** 32 / 12 + 1, 2 ** 32 - 4, 2 ** 32 + 6].map(Math.floor)) {
        for (const change of [
            (json) => (json.accessors[0].count = value),
            (json) => (json.accessors[0].byteOffset = value),
            (json) => (json.bufferViews[0].byteOffset = value),
            (json) => (json.bufferViews[0].byteLength = value),
            (json) => (json.bufferViews[0].byteStride = value),
        ]) {
            refuses(/./, () => device.loadScene(square({ change })));
        }
    }
});

test("files that unpack to more than there is room for", () => {
    const chunk = (kind, hex) => {
        const body = Buffer.concat([Buffer.from(kind), Buffer.from(hex, "hex")]);
        const word = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
        return Buffer.concat([word(hex.length / 2), body, word(crc32(body))]);
    };
    const signature = Buffer.from("89504e470d0a1a0a", "hex");
    const largestPng = [signature, chunk("IHDR", "00004000000040000806000000"), chunk("IDAT", "")];
    const textured = (json) => {
        json.images = [{ uri: `data:image/png;base64,${Buffer.concat(largestPng).toString("base64")}` }];
        json.textures = [{ source: 0 }];
        json.materials[0].pbrMetallicRoughness.baseColorTexture = { index: 0 };
    };
    refuses(/not enough memory/, () => device.loadScene(square({ change: textured })));
    refuses(/not enough memory/, () => device.loadScene(Buffer.from(`{"extras":[${'{"a":0},'.repeat(1e7)}0]}`)));
});

test("bad arguments", () => {
    refuses(/no setting named "heigth"/, () => device.renderer(wall, { heigth: 8 }));
    refuses(/unknown output/, () => device.renderer(wall, { outputs: ["colour"] }));
    refuses(/far is NaN/, () => device.renderer(wall, { far: NaN }));
    for (const width of [-1, 1.5, "8", null, 2 ** 32 + 8]) {
        refuses(/whole number/, () => device.renderer(wall, { width }));
    }
    refuses(/whole number/, () => renderer.reset());
    refuses(/camera's index/, () => renderer.setOverlays(1, [0]));
    refuses(/multiple of 12/, () => renderer.setCameras([1, 2, 3]));
    refuses(/expected 1 cameras, but got 0/, () => renderer.setCameras(new Float32Array()));
    refuses(/array of numbers/, () => renderer.setCameras(12));
    refuses(/camera 0 is not valid/, () => renderer.setCameras(cameraFromFov(IDENTITY, 180, 1)));
    refuses(/open or previous/, () => renderer.setCameras(cameraFromFov(IDENTITY, 90, 1), { before: [] }));
    refuses(/no 5 free slots/, () => renderer.spawn(0, device.quadrotor()));
    refuses(/another device/, () => Device.cpu().renderer(wall));
    refuses(/only a share/, () => {
        const half = Device.cpuShare(0, 2);
        half.renderer(half.loadScene(square())).render();
    });
});

test("an object that was freed", () => {
    const scene = device.loadScene(square());
    scene.free();
    refuses(/./, () => scene.info());
    refuses(/./, () => renderer.setScene(0, scene));
});

test("WebGPU where there is none", () => assert.rejects(Device.webgpu(), refusal(/webgpu backend is not available/)));

test("batches beyond memory", () => {
    const most = 2 ** 24;
    for (const settings of [
        { width: 32768, height: 32768 },
        { width: 1024, height: 1024, cameras: 4096 },
        { width: 1, height: 1, cameras: most },
        { overlays: most, slotsPerOverlay: most },
        { cameras: 256, probes: most, outputs: ["probe_hit"] },
    ]) {
        refuses(/not enough memory/, () => device.renderer(wall, settings));
    }
    refuses(/not enough memory/, () => renderer.resize(32768, 32768));
    refuses(/not enough memory/, () => wall.defaultCameras(2 ** 32 - 1, 1));
});
