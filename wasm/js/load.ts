import init from "../pkg/bitray.js";
import { readBytes } from "./platform.js";

let loading: Promise<WebAssembly.Module> | undefined;

/** Gets the WebAssembly module ready on this thread, once. Await it before using anything but a `Pool`. */
export function load(): Promise<WebAssembly.Module> {
    loading ??= compileAndStart().catch((error: unknown) => {
        loading = undefined;
        throw error;
    });
    return loading;
}

async function compileAndStart(): Promise<WebAssembly.Module> {
    const module = await WebAssembly.compile(await readBytes(new URL("../pkg/bitray_bg.wasm", import.meta.url)));
    await init({ module_or_path: module });
    return module;
}
