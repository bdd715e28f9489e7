import type { Frame, Output, Outputs } from "../pkg/bitray.js";

/** One of a frame's outputs. Unlike `frame[output]`, it throws a `MisuseError` if the frame lacks that. */
export function outputOf<K extends Output>(frame: Frame, output: K): Outputs[K] {
    const values = frame[output];
    if (values) return values;
    const message = `the frame has no ${output}, only [${Object.keys(frame).join(", ")}]; add it to outputs`;
    throw Object.assign(new Error(message), { name: "MisuseError" });
}
