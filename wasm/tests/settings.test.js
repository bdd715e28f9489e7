// The bad settings that every interface refuses in the same words, and the errors that have names.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";
import { Device, outputOf, Pool } from "bitray";
import { refusal, square } from "./support.js";

const BAD_SETTINGS = JSON.parse(readFileSync(new URL("../../tests/data/bad-settings.json", import.meta.url)));

const device = Device.cpu();
const wall = device.loadScene(square());
const camelCase = (key) => key.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

test("bad settings give the shared errors", () => {
    for (const [given, template] of BAD_SETTINGS) {
        const settings = Object.fromEntries(Object.entries(given).map(([key, value]) => [camelCase(key), value]));
        const message = template.replace(/\{(\w+)\}/g, (_, key) => camelCase(key));
        const name = message.includes("but must be") ? "Error" : "MisuseError";
        assert.throws(() => device.renderer(wall, settings), { constructor: Error, name, message });
    }
});

test("keys are in camel case, and undefined is not given", () => {
    assert.throws(() => device.renderer(wall, { max_bounces: 1 }), refusal(/no setting named "max_bounces"/));
    const settings = { fidelity: undefined, integrator: "whitted", spp: 9, far: Infinity, memoryBudget: 2 ** 33 };
    assert.equal(device.renderer(wall, settings).plan().samples, 9);
});

test("a rolling shutter sees each row at its own time", () => {
    const settings = { width: 1, height: 2, outputs: ["depth"], rollingShutter: { lines: "rows", steps: 2 } };
    const renderer = device.renderer(wall, settings);
    const camera = (x) => [x, 0, 0, 1, 0.1, 0.1, 0, -0.2, 0, 0, 0, -0.2];
    renderer.setCameras(camera(1), { open: camera(0) });
    assert.deepEqual([...renderer.render().depth].map((depth) => depth.toFixed(4)), ["1.7500", "1.2500"]);
});

test("setters keep the same rules, also in a pool", async (context) => {
    const pool = await Pool.open({ workers: 2 });
    context.after(() => pool.close());
    for (const each of [device, pool.device]) {
        const renderer = await each.renderer(await each.loadScene(square()), { integrator: "whitted" });
        await assert.rejects(async () => renderer.setFidelity("medium"), { name: "MisuseError", message: /fidelity/ });
        await assert.rejects(async () => renderer.setSpp(64), { name: "MisuseError", message: /spp can change/ });
        await renderer.prepare();
        assert.equal(outputOf(await renderer.render(), "depth").length, 64 * 64);
    }
});

test("a missing output is named", () => {
    const frame = device.renderer(wall).render();
    assert.equal(outputOf(frame, "rgb"), frame.rgb);
    assert.throws(() => outputOf(frame, "normals"), { name: "MisuseError", message: /no normals, only \[rgb, depth\]/ });
});
