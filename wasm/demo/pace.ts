// The frame rate, and the size of the colour view that keeps it up.

import { page } from "./page.js";
import { ASPECT } from "./rig.js";

const WIDTHS = [320, 480, 640, 960, 1280];
const TRACED_WIDTHS = { cpu: 320, webgpu: 640 };

/** The automatic size shrinks when a frame's work takes longer than the first, and grows below the second. */
const SLOW_MS = 70;
const QUICK_MS = 25;
const WINDOW_MS = 700;

export class Pace {
    #automatic = 1;
    #window = { frames: 0, working: 0, elapsed: 0 };

    constructor() {
        page.size.append(...WIDTHS.map((width) => new Option([width, width / ASPECT].join(" × "), String(width))));
    }

    width(): number {
        return page.size.value === "auto" ? WIDTHS[this.#automatic] : Number(page.size.value);
    }

    /** The automatic size of the path-traced view is fixed, since a change would lose its samples. */
    tracedWidth(backend: keyof typeof TRACED_WIDTHS): number {
        return page.size.value === "auto" ? TRACED_WIDTHS[backend] : this.width();
    }

    /** Counts a frame: the milliseconds that its work took, and those that it took with the wait for the screen. */
    count(working: number, elapsed: number): void {
        const window = this.#window;
        window.frames += 1;
        window.working += working;
        window.elapsed += elapsed;
        if (window.elapsed < WINDOW_MS) return;

        const rate = (1000 * window.frames) / window.elapsed;
        page.rate.textContent = rate.toFixed(rate < 10 ? 1 : 0);
        const each = window.working / window.frames;
        const change = each > SLOW_MS ? -1 : each < QUICK_MS ? 1 : 0;
        this.#automatic = Math.max(0, Math.min(WIDTHS.length - 1, this.#automatic + change));
        this.#window = { frames: 0, working: 0, elapsed: 0 };
    }
}
