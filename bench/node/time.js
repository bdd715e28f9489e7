// Times depth images on one thread, and prints a line of JSON. Rates count this process's CPU time.
// usage: node time.js bitray|three SCENE.glb WORKLOAD CAMERAS SIDE SECONDS

import { readFileSync, writeFileSync } from "node:fs";

const [program, scene, folder, ...numbers] = process.argv.slice(2);
const [count, side, seconds] = numbers.map(Number);
const floats = (name) => new Float32Array(new Uint8Array(readFileSync(`${folder}/${name}.f32`)).buffer);
const cameras = floats("cameras").subarray(0, 12 * count);

async function bitray() {
    const { Device, load } = await import("../../wasm/dist/index.js");
    await load();
    const device = Device.cpu();
    const solid = { alphaMasks: false, twoSided: true };
    const settings = { width: side, height: side, cameras: count, outputs: ["depth"], ...solid };
    const renderer = device.renderer(device.loadScene(readFileSync(scene), scene), settings);
    return () => {
        renderer.setCameras(cameras);
        return renderer.render().depth;
    };
}

/** Its best tree, and its lowest-level query. */
async function three() {
    const { BufferAttribute, BufferGeometry, DoubleSide, Ray } = await import("three");
    const { MeshBVH, SAH } = await import("three-mesh-bvh");
    const geometry = new BufferGeometry().setAttribute("position", new BufferAttribute(floats("triangles"), 3));
    const tree = new MeshBVH(geometry, { strategy: SAH });
    const [ray, depth] = [new Ray(), new Float32Array(count * side * side)];
    return () => {
        for (let pixel = 0; pixel < depth.length; pixel++) {
            const at = 12 * Math.floor(pixel / side / side);
            const [u, v] = [((pixel % side) + 0.5) / side, ((Math.floor(pixel / side) % side) + 0.5) / side];
            const along = (axis) => cameras[at + 3 + axis] + u * cameras[at + 6 + axis] + v * cameras[at + 9 + axis];
            const length = ray.direction.set(along(0), along(1), along(2)).length();
            ray.direction.divideScalar(length);
            ray.origin.fromArray(cameras, at);
            depth[pixel] = (tree.raycastFirst(ray, DoubleSide)?.distance ?? Infinity) / length;
        }
        return depth;
    };
}

function cpuSeconds() {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1e6;
}

/** Renders until the time is up, and returns millions of rays a second. */
function rate(render) {
    const start = cpuSeconds();
    let rays = 0;
    while (cpuSeconds() - start < seconds) rays += render().length;
    return rays / (cpuSeconds() - start) / 1e6;
}

const render = await { bitray, three }[program]();
writeFileSync(`${folder}/${program}.f32`, render());
// The optimising compiler works during the first run.
rate(render);
console.log(JSON.stringify({ mrays_per_s: rate(render) }));
