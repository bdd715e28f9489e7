// What browsers and Node do differently. Node's modules are not imported, so that bundlers leave them alone.

const node = (globalThis as { process?: Partial<NodeJS.Process> }).process?.getBuiltinModule;

export interface Port<Out, In> {
    send(message: Out, transfer?: ArrayBuffer[]): void;
    listen(receive: (message: In) => void): void;
}

export interface Thread<Out, In> extends Port<Out, In> {
    stop(): void;
}

export async function readBytes(url: URL): Promise<BufferSource> {
    if (node && url.protocol === "file:") return new Uint8Array(await node("node:fs/promises").readFile(url));
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${url.href} cannot be fetched: status ${String(response.status)}`);
    return response.arrayBuffer();
}

export function cores(): number {
    return node ? node("node:os").availableParallelism() : navigator.hardwareConcurrency;
}

/** Starts `worker.js`. `fail` learns if it cannot start, or dies. */
export function startWorker<Out, In>(fail: (error: Error) => void): Thread<Out, In> {
    if (node) {
        const script = "./worker.js";
        const worker = new (node("node:worker_threads").Worker)(new URL(script, import.meta.url));
        worker.on("error", fail);
        return { ...nodePort<Out, In>(worker), stop: () => void worker.terminate() };
    }
    const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
    worker.onerror = (event: Partial<ErrorEvent>): void => {
        fail(new Error(event.message ?? "a worker could not start"));
    };
    return { ...webPort(worker), stop: worker.terminate.bind(worker) };
}

/** A worker's end of the line. */
export function parent<Out, In>(): Port<Out, In> {
    const port = node?.("node:worker_threads").parentPort;
    return port ? nodePort<Out, In>(port) : webPort(self as unknown as Worker);
}

function webPort<Out, In>(end: Worker): Port<Out, In> {
    return {
        send(message, transfer = []): void {
            end.postMessage(message, transfer);
        },
        listen(receive): void {
            end.onmessage = (event: MessageEvent<In>): void => {
                receive(event.data);
            };
        },
    };
}

interface NodeEnd<In> {
    on(event: "message", receive: (message: In) => void): void;
    postMessage(message: unknown, transfer?: ArrayBuffer[]): void;
}

function nodePort<Out, In>(end: NodeEnd<In>): Port<Out, In> {
    return { send: end.postMessage.bind(end), listen: end.on.bind(end, "message") };
}
