// One worker of a pool: a device of its own, and a copy of every object.

import init, { Asset, Device, Placement, Renderer, Scene } from "../pkg/bitray.js";
import { parent } from "./platform.js";
import { type Call, DEVICE, type Open, type Reply, type Request } from "./protocol.js";

const objects = new Map<number, object>();
const port = parent<Reply, Request>();

let idle = Promise.resolve();
port.listen((request) => {
    idle = idle.then(() => answer(request));
});

async function answer(request: Request): Promise<void> {
    try {
        const reply = await ("module" in request ? open(request) : call(request));
        port.send(reply, buffersIn(reply));
    } catch (error) {
        port.send(error instanceof Error ? { error: error.message, name: error.name } : { error: String(error) });
    }
}

async function open({ module, backend, index, count }: Open): Promise<Reply> {
    await init({ module_or_path: module });
    objects.set(DEVICE, backend === "webgpu" ? await Device.webgpu() : Device.cpuShare(index, count));
    return { value: undefined };
}

async function call({ number, target, method, parameters }: Call): Promise<Reply> {
    const object = find(target);
    const action: unknown = Reflect.get(object, method);
    if (typeof action !== "function") throw new Error(`there is no method named ${method}`);
    const values = parameters.map((parameter) => ("object" in parameter ? find(parameter.object) : parameter.value));
    const value: unknown = await Reflect.apply(action, object, values);
    if (method === "free") objects.delete(target);
    if (![Asset, Placement, Renderer, Scene].some((kind) => value instanceof kind)) return { value };
    objects.set(number, value as object);
    return { isObject: true };
}

function find(number: number): object {
    const object = objects.get(number);
    if (!object) throw new Error("the object was freed");
    return object;
}

/** They are moved to the pool, not copied. */
function buffersIn(value: unknown): ArrayBuffer[] {
    if (ArrayBuffer.isView(value)) return [value.buffer as ArrayBuffer];
    return typeof value === "object" && value !== null ? Object.values(value).flatMap(buffersIn) : [];
}
