import assert from "node:assert/strict";
import test from "node:test";
import { cameraFromFov, Device, Pool, poseLookingAt } from "bitray";
import { refusal, square, translation } from "./support.js";

async function withPool(context, workers) {
    const pool = await Pool.open({ workers });
    context.after(() => pool.close());
    return pool;
}

/** The same calls work on a device and on a pool's. */
async function episode(device) {
    const [house, quadrotor] = [await device.house(1), await device.quadrotor()];
    const [x, y, z] = (await house.info()).tour;
    const outputs = ["rgb", "depth", "instance", "normals", "flow_backward", "flow_forward", "probe_distance"];
    const settings = { cameras: 2, fidelity: "veryhigh", outputs, probes: 9, overlays: 1, slotsPerOverlay: 5 };
    const renderer = await device.renderer(house, settings);
    const drone = await renderer.spawn(0, quadrotor);
    await renderer.setOverlays(0, [0]);
    const frames = [];
    for (const [step, [width, height]] of [[150, 70], [1, 1], [7, 130], [64, 64]].entries()) {
        const camera = (side) => [...cameraFromFov(poseLookingAt([x + side, y, z + 0.1], [x, y, z]), 80, 1)];
        await renderer.resize(width, height);
        await renderer.setCameras([...camera(0.3), ...camera(-0.1 * step)]);
        await renderer.setBase(drone, translation([x, y + 0.02 * step, z]));
        await renderer.setJoints(drone, [step, 0, 0, -step]);
        frames.push(await renderer.render());
    }
    return [frames, await renderer.cast([x, y, z, 0, 0, -1])];
}

const alone = await episode(Device.cpu());

for (const workers of [1, 3]) {
    test(`a pool of ${workers} gives the bits of one thread`, async (context) => {
        assert.deepEqual(await episode((await withPool(context, workers)).device), alone);
    });
}

/** Frames whose colour goes by way of the film, beside labels that are split as ever. */
async function exposures(device) {
    const house = await device.house(1);
    const usual = { width: 70, height: 9, cameras: 2, outputs: ["rgb", "radiance", "depth"] };
    const make = async (settings) => {
        const renderer = await device.renderer(house, { ...usual, ...settings });
        await renderer.setCameras(await house.defaultCameras(2, 8));
        return renderer;
    };
    const results = [];
    for (const settings of [{ bloom: 0.5 }, { integrator: "whitted", outputs: ["albedo"] }, { preset: "realtime" }]) {
        const renderer = await make(settings);
        results.push(await renderer.render(), await renderer.render());
    }
    const progressive = { integrator: "path", spp: 2, progressive: true };
    const [first, second] = [await make(progressive), await make(progressive)];
    await assert.rejects(async () => first.checkpoint(), refusal(/no samples/));
    await first.render();
    const checkpoint = await first.checkpoint();
    await assert.rejects(async () => second.resume(checkpoint.slice(0, -4)), refusal(/cut short/));
    await second.resume(checkpoint);
    return [...results, checkpoint, await second.render(), await second.accumulatedSamples()];
}

test("a pool traces, saves and resumes with the bits of one thread", async (context) => {
    assert.deepEqual(await exposures((await withPool(context, 3)).device), await exposures(Device.cpu()));
});

test("only the first share traces", () => {
    const outputs = [0, 1].map((index) => {
        const device = Device.cpuShare(index, 2);
        return Object.keys(device.renderer(device.loadScene(square()), { integrator: "whitted" }).renderShare());
    });
    assert.deepEqual(outputs, [["rgb", "depth"], ["depth"]]);
});

test("shares split the pixels evenly", () => {
    const pieces = [0, 1, 2].map((index) => {
        const device = Device.cpuShare(index, 3);
        return device.renderer(device.loadScene(square()), { width: 192, height: 100 }).renderShare().depth;
    });
    assert.deepEqual(pieces.map(({ values }) => values.length), [6400, 6400, 6400]);
});

test("a refusal leaves the pool working", async (context) => {
    const [pool, other] = [await withPool(context, 2), await withPool(context, 1)];
    await assert.rejects(pool.device.loadScene(new Uint8Array(9), "zeros.glb"), refusal(/^zeros\.glb: /));
    const scene = await pool.device.loadScene(square());
    await assert.rejects(other.device.renderer(scene), refusal(/another pool/));
    await assert.rejects(pool.device.renderer(scene, { width: () => 1 }), /could not be cloned/);
    const renderer = await pool.device.renderer(scene, { width: 1, height: 1 });
    await scene.free();
    await assert.rejects(renderer.setScene(0, scene), refusal(/freed/));
    assert.deepEqual((await renderer.render()).depth, Float32Array.of(2));
});

test("closing fails the calls under way, and later ones", async (context) => {
    const pool = await withPool(context, 2);
    const loading = pool.device.house();
    pool.close();
    await assert.rejects(loading, refusal(/closed/));
    await assert.rejects(pool.device.info(), refusal(/closed/));
});

test("bad options are refused, and leave no worker running", async () => {
    await assert.rejects(Pool.open({ workers: 0 }), refusal(/from 1 to/));
    await assert.rejects(Pool.open({ backend: "cuda" }), refusal(/cpu or webgpu/));
    await assert.rejects(Pool.open({ backend: "webgpu" }), refusal(/not available/));
});
