// The Whitted and path tracers.

import assert from "node:assert/strict";
import test from "node:test";
import { cameraFromFov, colorize, Device } from "bitray";
import { assertNear, refusal, square, translation } from "./support.js";

const PAINT = [0.75, 0.5, 0.25];
const SKY = [1, 0.5, 0.25];

const device = Device.cpu();
const lambertian = (json) => {
    json.extensionsUsed = ["KHR_materials_specular"];
    json.materials[0].pbrMetallicRoughness.baseColorFactor = [...PAINT, 1];
    json.materials[0].extensions = { KHR_materials_specular: { specularFactor: 0 } };
};
const wall = device.loadScene(square({ change: lambertian }));
const house = device.house();

/** A Radiance file of 4 x 2 texels of the sky's colour. */
function hdr() {
    const texel = [...SKY.map((value) => value * 128), 129];
    const header = "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n";
    return Buffer.concat([Buffer.from(header), Buffer.from(Array(8).fill(texel).flat())]);
}

/** An uncompressed OpenEXR file of 2 x 1 of them. */
function exr() {
    const bytes = (kind) => (...values) => Buffer.from(kind.from(values).buffer);
    const [ints, floats, text] = [bytes(Int32Array), bytes(Float32Array), (words) => Buffer.from(`${words}\0`)];
    const channels = [..."BGR"].flatMap((name) => [text(name), ints(2, 0, 1, 1)]);
    const attributes = [
        ["channels", "chlist", Buffer.concat([...channels, text("")])],
        ["compression", "compression", text("")],
        ["dataWindow", "box2i", ints(0, 0, 1, 0)],
        ["displayWindow", "box2i", ints(0, 0, 1, 0)],
        ["lineOrder", "lineOrder", text("")],
        ["pixelAspectRatio", "float", floats(1)],
        ["screenWindowCenter", "v2f", floats(0, 0)],
        ["screenWindowWidth", "float", floats(1)],
    ].flatMap(([name, type, value]) => [text(name), text(type), ints(value.length), value]);
    const header = Buffer.concat([ints(20000630, 2), ...attributes, text("")]);
    const row = floats(...SKY.toReversed().flatMap((value) => [value, value]));
    return Buffer.concat([header, ints(header.length + 8, 0), ints(0, row.length), row]);
}

function mean(colours) {
    const sum = (channel) => colours.reduce((total, value, k) => total + (k % 3 === channel ? value : 0), 0);
    return [0, 1, 2].map((channel) => (3 * sum(channel)) / colours.length);
}

function tracer(settings) {
    const outputs = ["rgb", "radiance", "variance", "depth"];
    const usual = { width: 8, height: 8, integrator: "path", spp: 16, progressive: true, seed: 7, outputs };
    const renderer = device.renderer(house, { ...usual, ...settings });
    renderer.setCameras(house.defaultCameras(1, 1));
    return renderer;
}

for (const file of [hdr, exr]) {
    test(`a diffuse wall under an even .${file.name} sky shows its albedo times the sky`, () => {
        const outputs = ["radiance", "alpha", "albedo", "shading_normals", "variance"];
        const settings = { width: 8, height: 8, integrator: "path", spp: 256, outputs };
        const frame = device.renderer(device.withEnvironment(wall, file()), settings).render();
        assertNear(mean(frame.radiance), PAINT.map((albedo, k) => albedo * SKY[k]), 0.01);
        assertNear(mean(frame.albedo), PAINT, 1e-3);
        assertNear(mean(frame.shading_normals), [-1, 0, 0], 1e-3);
        assert.deepEqual(frame.alpha, new Float32Array(64).fill(1));
        assert.deepEqual([...colorize("albedo", frame.albedo).slice(0, 4)], [225, 188, 137, 255]);
    });
}

test("the Whitted tracer sees the sky, or leaves it transparent", () => {
    const open = device.withEnvironment(device.loadScene(square({ distance: -2 })), hdr());
    const settings = { width: 1, height: 1, integrator: "whitted", outputs: ["radiance", "alpha"] };
    const pixel = (more) => Object.values(device.renderer(open, { ...settings, ...more }).render()).flatMap((v) => [...v]);
    assertNear(pixel({}), [...SKY, 1], 0.005);
    assertNear(pixel({ transparentBackground: true }), [0, 0, 0, 0]);
});

test("a lens spreads an edge over its circle of confusion", () => {
    const settings = { width: 1, height: 1, cameras: 2, spp: 4096, transparentBackground: true, outputs: ["alpha"] };
    const renderer = device.renderer(wall, { ...settings, integrator: "path" });
    const besideEdge = cameraFromFov(translation([0, 10.05, 0]), 0.1, 1);
    renderer.setCameras([...besideEdge, ...besideEdge]);
    renderer.setFocus(0, 0.1, 1);
    renderer.setFocus(1, 0.1, 2);
    // Focused halfway, the circle is as large as the lens, and the edge cuts it at half its radius.
    assertNear(renderer.render().alpha, [(Math.acos(0.5) - 0.5 * Math.sqrt(0.75)) / Math.PI, 0], 0.01);
});

test("settings win over a preset in any order, and the plan shows it", () => {
    const plan = device.renderer(wall, { spp: 2, width: 10, height: 6, preset: "realtime" }).plan();
    assert.deepEqual([plan.backend, plan.integrator, plan.samples, ...plan.tracedSize], ["cpu", "path", 2, 5, 3]);
    assert.deepEqual([plan.parts, plan.tileSamples], [1, 5 * 3 * 2]);
    assert.match(plan.text, /2 for each pixel of 5x3/);
    assert.equal(device.renderer(wall, { preset: "offline" }).plan().samples, 256);
});

test("4 x 16 samples are 64, also across a checkpoint", () => {
    const whole = tracer({ spp: 64, progressive: false, memoryBudget: 1 << 14 }).render();
    const [first, second] = [tracer(), tracer({ spp: 1 })];
    assert.notDeepEqual(first.render(), whole);
    second.resume(first.checkpoint());
    second.setSpp(48);
    assert.deepEqual([second.render(), second.accumulatedSamples()], [whole, 64]);
    assert.deepEqual([1, 2, 3].map(() => first.render()).at(-1), whole);
});

test("a reset replays the seed, of which every bit counts", () => {
    const renderer = tracer();
    const first = renderer.render();
    renderer.resetSamples();
    assert.equal(renderer.accumulatedSamples(), 0);
    assert.deepEqual(renderer.render(), first);
    renderer.setSeed(2n ** 63n + 7n);
    assert.notDeepEqual(renderer.render(), first);
    renderer.setSeed(7n);
    assert.deepEqual(renderer.render(), first);
    renderer.setFrameNumber(1);
    assert.notDeepEqual(renderer.render(), first);
});

test("refusals lose no samples", () => {
    const [renderer, other] = [tracer(), tracer({ seed: 8 })];
    assert.throws(() => renderer.checkpoint(), refusal(/no samples/));
    [renderer, other].forEach((each) => each.render());
    const good = renderer.checkpoint();
    for (const [message, action] of [
        [/another seed/, () => renderer.resume(other.checkpoint())],
        [/cut short/, () => renderer.resume(good.subarray(0, -1))],
        [/typed array/, () => renderer.resume("film.bin")],
        [/aperture/, () => renderer.setFocus(0, -1, 2)],
        [/spp is 0/, () => renderer.setSpp(0)],
        ...[-1, 0.5, 2 ** 53, -1n, 2n ** 64n, "7"].map((seed) => [/seed must/, () => renderer.setSeed(seed)]),
        [/^sky\.png: .*neither/, () => device.withEnvironment(wall, square(), "sky.png")],
        [/./, () => device.withEnvironment(wall, exr().subarray(0, -9))],
        [/whitted or path/, () => device.renderer(wall, { outputs: ["albedo"] })],
        [/no use for spp/, () => device.renderer(wall, { spp: 4 })],
        [/unknown preset/, () => device.renderer(wall, { preset: "fast" })],
        [/not enough memory/, () => device.renderer(wall, { integrator: "path", width: 16384, height: 16384 })],
    ]) {
        assert.throws(action, refusal(message));
    }
    assert.deepEqual(renderer.checkpoint(), good);
});

test("a checkpoint shows its frame with no world", () => {
    const settings = { width: 4, height: 4, integrator: "path", spp: 4, progressive: true, outputs: ["rgb"] };
    const renderer = device.renderer(device.loadScene(square()), settings);
    const { rgb } = renderer.render();
    assert.ok(rgb[0] > 0);
    assert.deepEqual(Device.cpu().openCheckpoint(renderer.checkpoint()).rgb, rgb);
});
