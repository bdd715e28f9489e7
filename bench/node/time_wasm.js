// Part of `bitray bench --json`, through the WebAssembly package on one thread. Its build time includes the load.

import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { Device, load } from "../../wasm/dist/index.js";

const names = ["seconds", "cameras", "size", "outputs", "fidelity", "integrator", "aa", "probes", "spp"];
const options = Object.fromEntries(names.map((name) => [name, { type: "string" }]));
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const number = (name) => values[name] && Number(values[name]);
const now = () => performance.now() / 1e3;

/** The numbers of a float32 array in version 1 of NumPy's format. */
function readArray(path) {
    const bytes = readFileSync(path);
    return new Float32Array(new Uint8Array(bytes.subarray(10 + bytes.readUInt16LE(8))).buffer);
}

/** Frames a second, over at least one frame. */
function rate(frame) {
    const start = now();
    let frames = 0;
    for (; frames === 0 || now() - start < number("seconds"); frames++) frame();
    return frames / (now() - start);
}

await load();
const [device, cameras, start] = [Device.cpu(), readArray(values.cameras), now()];
const scene = positionals[0] ? device.loadScene(readFileSync(positionals[0])) : device.house();
const build_s = now() - start;

const [width, height] = (values.size ?? "64x64").split("x").map(Number);
const settings = {
    width,
    height,
    cameras: cameras.length / 12,
    outputs: values.outputs?.split(","),
    fidelity: values.fidelity,
    integrator: values.integrator,
    antiAliasing: number("aa"),
    probes: number("probes"),
    spp: number("spp"),
};
const renderer = device.renderer(scene, settings);
function frame() {
    renderer.setCameras(cameras);
    renderer.render();
}
// The optimising compiler works during the first run.
rate(frame);
const frames_per_s = rate(frame);
const mrays_per_s = (frames_per_s * settings.cameras * (settings.probes ?? width * height)) / 1e6;
console.log(JSON.stringify({ build_s, frames_per_s, mrays_per_s }));
