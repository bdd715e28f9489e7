// What a pool and its workers say to each other. A worker answers each request, in order.

export type Backend = "cpu" | "webgpu";

/** The number of the device. Every other object has that of the call which made it. */
export const DEVICE = 0;

export interface Open {
    module: WebAssembly.Module;
    backend: Backend;
    index: number;
    count: number;
}

export interface Call {
    number: number;
    target: number;
    method: string;
    parameters: ({ object: number } | { value: unknown })[];
}

export type Request = Open | Call;

export type Reply = { value: unknown } | { isObject: true } | { error: string; name?: string };
