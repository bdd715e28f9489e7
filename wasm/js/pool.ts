import type { Asset, Device, Placement, Renderer, Scene } from "../pkg/bitray.js";
import { load } from "./load.js";
import { merge, type Share } from "./merge.js";
import { cores, startWorker, type Thread } from "./platform.js";
import { type Backend, type Call, DEVICE, type Reply, type Request } from "./protocol.js";

/** Each worker holds a copy of every scene, so the default is not one for each core of a large machine. */
const USUAL_WORKERS = 8;
const MAX_WORKERS = 256;

export interface PoolOptions {
    /** Default: `cpu`. */
    backend?: Backend;
    /** Default: one for each core, and 8 at most. WebGPU takes one. */
    workers?: number;
}

type Crossing<T> = T extends Asset | Placement | Renderer | Scene ? Remote<T> : T;
type RemoteMethod<F> = F extends (...parameters: infer P) => infer R
    ? (...parameters: { [K in keyof P]: Crossing<P[K]> }) => Promise<Crossing<R>>
    : never;

/** An object in a pool. Its methods take effect in the order of their calls, and return promises. */
export type Remote<T> = {
    [K in Exclude<keyof T, symbol | "renderShare" | "renderAsync" | "castAsync">]: RemoteMethod<T[K]>;
};

/** The pool and the number of each remote object. */
const addresses = new WeakMap<object, [Pool, number]>();

/**
 * A device in workers, which split each frame between them and give the same bits as one.
 *
 * They share no memory, so the page needs no special headers. Colour that is not the direct integrator's, or that
 * has bloom or tone mapping, falls to the first worker alone.
 */
export class Pool {
    readonly device: Remote<Device> = this.#remote(DEVICE) as Remote<Device>;
    readonly backend: Backend;
    /** Each with the calls that it has yet to answer. */
    readonly #workers: { thread: Thread<Request, Reply>; waiting: ((reply: Reply) => void)[] }[];
    #lastCall = DEVICE;
    #closedBecause: string | undefined;

    /** Starts the workers. It also does what `load` does. */
    static async open({ backend = "cpu", workers }: PoolOptions = {}): Promise<Pool> {
        if (!["cpu", "webgpu"].includes(backend)) throw new Error("backend must be cpu or webgpu");
        const most = backend === "cpu" ? MAX_WORKERS : 1;
        const count = workers ?? Math.min(cores(), USUAL_WORKERS, most);
        if (!Number.isInteger(count) || count < 1 || count > most) {
            throw new Error(`workers is ${String(count)}, but must be from 1 to ${String(most)} on ${backend}`);
        }
        const module = await load();
        const pool = new Pool(backend, count);
        await pool.#ask((index) => ({ module, backend, index, count })).catch((error: unknown) => {
            pool.close();
            throw error;
        });
        return pool;
    }

    private constructor(backend: Backend, count: number) {
        this.backend = backend;
        this.#workers = Array.from({ length: count }, () => {
            const waiting: ((reply: Reply) => void)[] = [];
            const thread = startWorker<Request, Reply>((error) => {
                this.#close(`a worker failed: ${error.message}`);
            });
            thread.listen((reply) => waiting.shift()?.(reply));
            return { thread, waiting };
        });
    }

    get workers(): number {
        return this.#workers.length;
    }

    /** Stops the workers at once, and frees all that they hold. Calls that are under way fail. */
    close(): void {
        this.#close("the pool was closed");
    }

    #close(reason: string): void {
        const error = (this.#closedBecause ??= reason);
        for (const { thread, waiting } of this.#workers) {
            thread.stop();
            for (const settle of waiting.splice(0)) settle({ error });
        }
    }

    #remote(target: number): object {
        // A `then` would make it look like a promise.
        const get = (_: object, method: string | symbol): unknown =>
            typeof method === "string" && method !== "then"
                ? (...values: unknown[]): Promise<unknown> => this.#call(target, method, values)
                : undefined;
        const remote = new Proxy({}, { get });
        addresses.set(remote, [this, target]);
        return remote;
    }

    async #call(target: number, name: string, values: unknown[]): Promise<unknown> {
        const isShared = name === "render" && this.backend === "cpu";
        const method = isShared ? "renderShare" : ["render", "cast"].includes(name) ? `${name}Async` : name;
        const call = { number: ++this.#lastCall, target, method, parameters: values.map((value) => this.#pack(value)) };
        const replies = await this.#ask(() => call, name === "checkpoint" ? 1 : this.workers);
        if ("isObject" in replies[0]) return this.#remote(call.number);
        const results = replies.map((reply) => ("value" in reply ? reply.value : undefined));
        return isShared ? merge(results as Share[]) : results[0];
    }

    #pack(value: unknown): Call["parameters"][number] {
        const address = addresses.get(value as object);
        if (address && address[0] !== this) throw new Error("the object belongs to another pool");
        return address ? { object: address[1] } : { value };
    }

    /** Asks the first so many workers. */
    async #ask(request: (index: number) => Request, count = this.workers): Promise<Reply[]> {
        if (this.#closedBecause) throw new Error(this.#closedBecause);
        const asked = this.#workers.slice(0, count).map(({ thread, waiting }, index) => {
            thread.send(request(index));
            return new Promise<Reply>((settle) => waiting.push(settle));
        });
        const replies = await Promise.all(asked);
        const failures = replies.filter((reply) => "error" in reply);
        if (failures.length === 0) return replies;
        const [{ error, name = "Error" }] = failures;
        // They would render different worlds from now on.
        if (failures.length < replies.length) this.#close(`the pool was closed when some workers failed: ${error}`);
        throw Object.assign(new Error(error), { name });
    }
}
