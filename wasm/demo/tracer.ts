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
    /** Where the camera and the drone were in the last frame. */
    #place = "";

    constructor(private readonly rig: Rig) {}

    /** Whether its picture is still the flight's. The propellers do not count, and stand still in it. */
    shows(flight: Flight): boolean {
        return this.#place === placeOf(flight);
    }

    /** The first sample of a new picture. */
    async start(flight: Flight, camera: number[], width: number): Promise<Frame> {
        [this.#place, this.#step] = ["", 1];
        const { rig } = this;
        const [, , frame] = await Promise.all([rig.resize(width), rig.renderer.setSpp(1), rig.shoot(flight, camera)]);
        [this.#place, this.samples] = [placeOf(flight), 1];
        return frame;
    }

    /** The picture with more samples, unless it has enough or the last step failed. */
    async refine(): Promise<Frame | undefined> {
        const [spp, start] = [Math.min(this.#step, ENOUGH_SAMPLES - this.samples), performance.now()];
        if (spp === 0) return undefined;
        this.#step = 0;
        const { renderer } = this.rig;
        const [, frame, samples] = await Promise.all([
            renderer.setSpp(spp),
            renderer.render(),
            renderer.accumulatedSamples(),
        ]);
        this.samples = samples;
        this.#step = Math.max(1, Math.round(spp * Math.min(2, STEP_MS / (performance.now() - start))));
        return frame;
    }
}

function placeOf(flight: Flight): string {
    return [flight.cameraPose(), flight.pose()].join();
}
