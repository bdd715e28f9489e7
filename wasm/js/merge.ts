import type { Frame, Output, Outputs, Piece } from "../pkg/bitray.js";

export type Share = Partial<Record<Output, Piece>>;

/** The frame that some shares make up. */
export function merge(shares: Share[]): Frame {
    const frame: Record<string, Outputs[Output]> = {};
    for (const [output, { length, runs, values }] of shares.flatMap((share) => Object.entries(share))) {
        const whole = (frame[output] ??= new (values.constructor as new (length: number) => typeof values)(length));
        for (let run = 0, from = 0; run < runs.length; run += 2) {
            whole.set(values.subarray(from, (from += runs[run + 1])), runs[run]);
        }
    }
    return frame;
}
