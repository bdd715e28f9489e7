// Keys, mouse and touch, as one set of sticks.

import { page } from "./page.js";

/** Each is from -1 to 1. A positive turn is to the left. */
export interface Sticks {
    forward: number;
    left: number;
    up: number;
    turn: number;
}

type Push = Partial<Sticks>;

/** By their place on the keyboard, whatever its layout. */
const KEYS = new Map<string, Push>([
    ["KeyW", { forward: 1 }],
    ["KeyS", { forward: -1 }],
    ["KeyA", { left: 1 }],
    ["KeyD", { left: -1 }],
    ["KeyQ", { turn: 1 }],
    ["KeyE", { turn: -1 }],
    ["KeyR", { up: 1 }],
    ["KeyF", { up: -1 }],
    ["ArrowUp", { forward: 1 }],
    ["ArrowDown", { forward: -1 }],
    ["ArrowLeft", { turn: 1 }],
    ["ArrowRight", { turn: -1 }],
]);

/** The drag, in CSS pixels, that pushes a stick all the way. */
const FULL_DRAG = 90;

export class Controls {
    /** What each key or pointer that is down asks for. */
    readonly #held = new Map<string | number, Push>();
    readonly #takeOver: () => void;

    /** `takeOver` is called whenever the user steers. */
    constructor(takeOver: () => void) {
        this.#takeOver = takeOver;
        addEventListener("keydown", this.#press.bind(this));
        addEventListener("keyup", (event) => this.#held.delete(event.code));
        addEventListener("blur", this.#held.clear.bind(this.#held));
        this.#track(page.rgb, (right, down) => ({ forward: -down / FULL_DRAG, turn: -right / FULL_DRAG }));
        this.#track(page.up, () => ({ up: 1 }));
        this.#track(page.down, () => ({ up: -1 }));
    }

    sticks(): Sticks {
        const pushes = [...this.#held.values()];
        const total = (stick: keyof Sticks): number =>
            Math.max(-1, Math.min(1, pushes.reduce((sum, push) => sum + (push[stick] ?? 0), 0)));
        return { forward: total("forward"), left: total("left"), up: total("up"), turn: total("turn") };
    }

    #press(event: KeyboardEvent): void {
        const push = KEYS.get(event.code);
        // Elsewhere than on the view, the arrows scroll the page or change an option.
        const isForPage = event.code.startsWith("Arrow") && event.target !== page.rgb;
        if (!push || isForPage || event.ctrlKey || event.metaKey || event.altKey) return;
        event.preventDefault();
        this.#hold(event.code, push);
    }

    #track(element: HTMLElement, push: (right: number, down: number) => Push): void {
        const starts = new Map<number, PointerEvent>();
        const move = (event: PointerEvent): void => {
            const start = starts.get(event.pointerId);
            if (start) this.#hold(event.pointerId, push(event.clientX - start.clientX, event.clientY - start.clientY));
        };
        element.addEventListener("pointerdown", (event) => {
            if (event.button !== 0) return;
            element.setPointerCapture(event.pointerId);
            starts.set(event.pointerId, event);
            move(event);
        });
        element.addEventListener("pointermove", move);
        element.addEventListener("lostpointercapture", ({ pointerId }) => {
            starts.delete(pointerId);
            this.#held.delete(pointerId);
        });
    }

    #hold(source: string | number, push: Push): void {
        this.#held.set(source, push);
        this.#takeOver();
    }
}
