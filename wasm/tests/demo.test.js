import assert from "node:assert/strict";
import test, { after, afterEach } from "node:test";
import { fileURLToPath } from "node:url";
import { Corpus } from "bitray";
import { drawnBy, reach, redraw, serveDemo } from "./browser.js";
import { square } from "./support.js";

const CANVASES = ["rgb", "depth", "instance", "normals", "flow_backward", "wall"];

const demo = await serveDemo();
after(demo.close);
const { page, faults } = await demo.open({ viewport: { width: 1000, height: 900 }, hasTouch: true });
afterEach(() => assert.deepEqual(faults.splice(0), []));
await page.selectOption("#size", "320");

/** The digest of a canvas's pixels, and the number of its colours. */
function picture(id) {
    return page.$eval(`#${id}`, async (canvas) => {
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const digest = new Uint8Array(await crypto.subtle.digest("SHA-1", data)).join();
        return { digest, colours: new Set(new Uint32Array(data.buffer)).size };
    });
}

async function frames(count) {
    for (let frame = 0; frame < count; frame++) await redraw(page);
}

function drop(name, bytes) {
    return page.evaluate(([name, bytes]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([Uint8Array.from(bytes)], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }, [name, [...bytes]]);
}

/** Points at the segmentation, at shares of its width and height, and returns what the page says is there. */
async function pointAt(across, down) {
    const { x, y, width, height } = await page.locator("#instance").boundingBox();
    await page.mouse.move(x + across * width, y + down * height);
    return page.textContent("#pointed");
}

async function runCorpus() {
    await page.click("#verify");
    const ended = "#verify:text-is('Run the corpus')";
    // Each case gets its own patience, since SwiftShader takes long over the tracers' kernels.
    for (const index of Corpus.cases().keys()) await reach(page, `${ended}, #cases li:nth-child(${index + 1})[class]`);
    await reach(page, ended);
    assert.deepEqual(await page.locator("#cases .different").allTextContents(), []);
    assert.deepEqual(await page.locator("#cases .same").allTextContents(), Corpus.cases());
    return page.textContent("#verdict");
}

test("the tour fills every view, with no shared memory", async () => {
    await frames(3);
    for (const id of CANVASES) assert.ok((await picture(id)).colours > 8, id);
    await page.waitForFunction(() => Number(document.querySelector("#rate").textContent) > 0);
    assert.equal(await page.evaluate(() => crossOriginIsolated), false);
});

test("WebGPU draws the same pixels as the CPU", async () => {
    // A paused flight is drawn again when the backend changes, and then has no flow.
    await page.check("#pause");
    await page.selectOption("#backend", "webgpu");
    await drawnBy(page, "webgpu");
    assert.match(await page.textContent("#device"), /^WebGPU/);
    const onGpu = await Promise.all(CANVASES.map(picture));
    await page.selectOption("#backend", "cpu");
    await drawnBy(page, "cpu");
    assert.deepEqual(await Promise.all(CANVASES.map(picture)), onGpu);
    assert.ok(onGpu[0].colours > 100);
});

/** Waits until the path-traced view has at least so many samples, and returns their number. */
async function samples(least) {
    const reached = await page.waitForFunction((least) => {
        const [problem, count] = ["#problem", "#samples"].map((id) => document.querySelector(id).textContent);
        if (problem) throw new Error(problem);
        const number = parseInt(count.replace(",", ""));
        return number >= least && number;
    }, least);
    return reached.jsonValue();
}

/** The digest of the first path-traced picture after a change of backend. */
async function firstSample(backend) {
    await page.evaluate(() => {
        const [canvas, note] = ["#rgb", "#samples"].map((id) => document.querySelector(id));
        globalThis.firstPixels = new Promise((done) => {
            const pixels = () => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
            new MutationObserver(() => /^1 /.test(note.textContent) && done(pixels())).observe(note, { childList: true });
        });
    });
    await page.selectOption("#backend", backend);
    await drawnBy(page, backend);
    await samples(1);
    return page.evaluate(async () => {
        return new Uint8Array(await crypto.subtle.digest("SHA-1", await globalThis.firstPixels)).join();
    });
}

test("paths gather while the camera rests, and start again when it moves", async () => {
    await page.uncheck("#pause");
    await page.check("#tour");
    await page.selectOption("#fidelity", "path");
    const some = await samples(2);
    const early = await picture("rgb");
    await samples(some + 2);
    assert.notEqual((await picture("rgb")).digest, early.digest);
    await redraw(page, () => page.keyboard.down("KeyQ"));
    assert.match(await page.textContent("#samples"), /^paths gather/);
    await page.keyboard.up("KeyQ");
    await samples(2);
});

test("WebGPU traces the same paths as the CPU", async () => {
    await page.check("#pause");
    await samples(2);
    assert.equal(await firstSample("webgpu"), await firstSample("cpu"));
    await redraw(page, () => page.selectOption("#fidelity", "medium"));
    assert.equal(await page.textContent("#samples"), "");
});

test("WebGPU says why it has no checkpoints", async () => {
    const file = (url) => fileURLToPath(new URL(`..${new URL(url).pathname}`, import.meta.url));
    await page.route("**/pkg/*", (route) => route.fulfill({ path: file(route.request().url()) }));
    const messages = await page.evaluate(async (bytes) => {
        const { default: init, Device } = await import("/pkg/bitray.js");
        await init();
        const device = await Device.webgpu();
        const scene = device.loadScene(Uint8Array.from(bytes));
        const renderer = device.renderer(scene, { integrator: "path", progressive: true });
        const calls = [async () => renderer.checkpoint(), async () => renderer.resume(new Uint8Array(9))];
        return Promise.all(calls.map((call) => call().catch((error) => error.message)));
    }, [...square()]);
    for (const message of messages) assert.match(message, /^checkpoints need a CPU device/);
});

test("the corpus passes on the CPU", async () => {
    assert.match(await runCorpus(), /^Yes: .* CPU\.$/);
});

test("the corpus passes on WebGPU", async () => {
    await page.selectOption("#backend", "webgpu");
    await drawnBy(page, "webgpu");
    assert.match(await runCorpus(), /^Yes: .* WebGPU\.$/);
    await page.selectOption("#backend", "cpu");
    await drawnBy(page, "cpu");
});

test("a bad file is explained, and the house stays", async () => {
    await page.uncheck("#pause");
    await drop("<b>cut</b>.glb", square().subarray(0, 99));
    assert.match(await page.locator("#problem:visible").textContent(), /^<b>cut<\/b>\.glb: .*truncated/);
    await page.waitForSelector("#status:has-text('House 0')");
    await drop("empty.glb", square({ change: (json) => (json.scenes[0].nodes = []) }));
    await page.waitForSelector("#problem:has-text('empty.glb: it has no triangles')");
});

test("a chosen file is shown, and its names stay text", async () => {
    const [name, node] = ["<i>wall.glb", "<img src=x onerror=alert(1)>"];
    await page.setInputFiles("#file", { name, mimeType: "model/gltf-binary", buffer: square({ name: node }) });
    await page.waitForSelector(`#status:text-is('${name}: 1 object, 2 triangles')`);
    await frames(2);
    assert.equal(await pointAt(0.5, 0.45), `0 ${node}`);
    assert.equal(await page.locator("img, i, b, #problem:visible").count(), 0);
});

const touch = await page.context().newCDPSession(page);
const finger = (type, ...touchPoints) => touch.send("Input.dispatchTouchEvent", { type, touchPoints });
const ways = {
    keys: [() => page.keyboard.down("KeyQ"), () => page.keyboard.up("KeyQ")],
    mouse: [
        async ({ x, y }) => {
            await page.mouse.move(x + 200, y + 100);
            await page.mouse.down();
            await page.mouse.move(x + 300, y + 100);
        },
        () => page.mouse.up(),
    ],
    touch: [
        async ({ x, y }) => {
            await finger("touchStart", { x: x + 200, y: y + 100 });
            await finger("touchMove", { x: x + 100, y: y + 100 });
        },
        () => finger("touchEnd"),
    ],
};

for (const [way, [hold, release]] of Object.entries(ways)) {
    test(`the drone turns by ${way}, and stops when let go`, async () => {
        // The propellers never stop, but they are not in the top half.
        const top = () =>
            page.$eval("#normals", (canvas) => canvas.getContext("2d").getImageData(0, 0, 256, 72).data.join());
        const before = await top();
        await hold(await page.locator("#rgb").boundingBox());
        await frames(2);
        await release();
        await frames(2);
        const stopped = await top();
        assert.ok(stopped !== before);
        await frames(2);
        assert.ok((await top()) === stopped);
    });
}

test("steering ends the tour", async () => {
    await page.click("#house");
    await reach(page, "#status:has-text('House 1:')");
    assert.ok(await page.isChecked("#tour"));
    await page.keyboard.press("KeyW");
    assert.ok(!(await page.isChecked("#tour")));
});
