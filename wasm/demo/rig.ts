// A renderer, and the drone in it.

import type { Frame, Placement, Remote, Renderer } from "bitray";
import type { Flight } from "./flight.js";

export const ASPECT = 16 / 9;

export class Rig {
    #width = 0;

    constructor(
        readonly renderer: Remote<Renderer>,
        private readonly drone: Remote<Placement>,
    ) {}

    async resize(width: number): Promise<void> {
        if (width === this.#width) return;
        await this.renderer.resize(width, width / ASPECT);
        this.#width = width;
    }

    async shoot(flight: Flight, cameras: number[]): Promise<Frame> {
        const [, , , frame] = await Promise.all([
            this.renderer.setBase(this.drone, flight.pose()),
            this.renderer.setJoints(this.drone, flight.propellers()),
            this.renderer.setCameras(cameras),
            this.renderer.render(),
        ]);
        return frame;
    }
}
