// The path-traced view, which gathers samples for as long as the camera rests.

import type { Frame, Settings } from "bitray";
import type { Flight } from "./flight.js";
import type { Rig } from "./rig.js";

export const TRACING: Settings = {
    integrator: "path",
    progressive: true,
    maxBounces: 5,
    clamp: 16,
    denoise: true,
    toneMapping: "neutral",
};

const ENOUGH_SAMPLES = 4096;
/** Steering waits for the step that is under way, so each takes about this long, or else one sample. */
const STEP_MS = 120;

export class Tracer {
    /** In each pixel of the last frame. */
    samples = 0;
    #step = 1;

    constructor(private readonly rig: Rig) {}

    restart(): void {
        [this.samples, this.#step] = [0, 1];
    }

    /** The picture with more samples, unless it has enough or the last step failed. */
    async refine(flight: Flight, camera: number[], width: number): Promise<Frame | undefined> {
        const [spp, start] = [Math.min(this.#step, ENOUGH_SAMPLES - this.samples), performance.now()];
        if (spp === 0) return undefined;
        this.#step = 0;
        const { rig } = this;
        const [, , frame] = await Promise.all([
            rig.resize(width),
            rig.renderer.setSpp(spp),
            // Setting the camera or the drone again would start a new picture.
            this.samples === 0 ? rig.shoot(flight, camera) : rig.renderer.render(),
        ]);
        this.samples = await rig.renderer.accumulatedSamples();
        this.#step = Math.max(1, Math.round(spp * Math.min(2, STEP_MS / (performance.now() - start))));
        return frame;
    }
}
