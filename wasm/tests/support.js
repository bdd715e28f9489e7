import assert from "node:assert/strict";
import { load } from "bitray";

await load();

export const MISS = 0xffffffff;
export const IDENTITY = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0];

export function translation([x, y, z]) {
    return [1, 0, 0, x, 0, 1, 0, y, 0, 0, 1, z];
}

/** A GLB file with a red square that faces the origin from along +X. `change` may edit its JSON. */
export function square({ distance = 2, half = 10, name = "wall", change = () => {} } = {}) {
    const corners = [[-1, -1], [1, 1], [1, -1], [-1, -1], [-1, 1], [1, 1]];
    const positions = Float32Array.from(corners.flatMap(([y, z]) => [distance, y * half, z * half]));
    const json = {
        asset: { version: "2.0" },
        scenes: [{ nodes: [0] }],
        nodes: [{ name, mesh: 0 }],
        meshes: [{ primitives: [{ attributes: { POSITION: 0 }, material: 0 }] }],
        materials: [{ pbrMetallicRoughness: { baseColorFactor: [1, 0, 0, 1], metallicFactor: 0 } }],
        accessors: [{ bufferView: 0, componentType: 5126, count: 6, type: "VEC3" }],
        bufferViews: [{ buffer: 0, byteLength: positions.byteLength }],
        buffers: [{ byteLength: positions.byteLength }],
    };
    change(json);
    const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);
    const chunk = (kind, bytes) => {
        const padding = Buffer.alloc(-bytes.length & 3, " ");
        return [words(bytes.length + padding.length), Buffer.from(kind), bytes, padding];
    };
    const body = Buffer.concat([
        ...chunk("JSON", Buffer.from(JSON.stringify(json))),
        ...chunk("BIN\0", Buffer.from(positions.buffer)),
    ]);
    return Buffer.concat([Buffer.from("glTF"), words(2, 12 + body.length), body]);
}

export function assertNear(actual, expected, tolerance = 1e-5) {
    assert.equal(actual.length, expected.length);
    expected.forEach((value, k) => assert.ok(Math.abs(actual[k] - value) <= tolerance, `${actual[k]} is not ${value}`));
}

/** For `assert.throws`: an ordinary error with this message, and no trap or panic. */
export function refusal(message) {
    return (error) => error.constructor === Error && message.test(error.message) && !/has a fault/.test(error.message);
}
