// Frames on the page's canvases.

import { colorize, type Frame, type Outputs } from "bitray";
import { page } from "./page.js";
import { type Frames, SENSORS } from "./stage.js";
import { WALL } from "./world.js";

/** The pixels between the wall's pictures. */
const GAP = 2;

export class Screens {
    /** The wall is rendered only while it is in sight. */
    showsWall = true;
    /** The pixel of the segmentation that the pointer is on. */
    #pointed: number | undefined;
    #ids: Outputs["instance"] | undefined;
    #names: string[] = [];

    constructor() {
        page.wall.width = WALL.columns * (WALL.width + GAP) - GAP;
        page.wall.height = WALL.rows * (WALL.height + GAP) - GAP;
        new IntersectionObserver((entries) => {
            this.showsWall = entries[entries.length - 1].isIntersecting;
        }).observe(page.wall);
        page.instance.onpointerdown = page.instance.onpointermove = ({ offsetX, offsetY }): void => {
            const x = Math.floor((offsetX / page.instance.clientWidth) * SENSORS.width);
            this.#point(Math.floor((offsetY / page.instance.clientHeight) * SENSORS.height) * SENSORS.width + x);
        };
        page.instance.onpointerleave = (): void => {
            this.#point(undefined);
        };
    }

    showView({ rgb }: Frame, width: number, note: string): void {
        if (rgb) fill(page.rgb, new ImageData(rgb, width));
        page.samples.textContent = note;
    }

    showOthers({ sensors, wall }: Frames, names: string[]): void {
        for (const output of SENSORS.outputs) {
            const values = sensors[output];
            if (values) fill(page[output], new ImageData(colorize(output, values), SENSORS.width));
        }
        if (wall?.rgb) tile(new ImageData(wall.rgb, WALL.width));
        [this.#ids, this.#names] = [sensors.instance, names];
        this.#point(this.#pointed);
    }

    #point(pixel: number | undefined): void {
        this.#pointed = pixel;
        const id = pixel === undefined ? undefined : this.#ids?.at(pixel);
        const name = id === undefined ? undefined : this.#names.at(id);
        page.pointed.textContent = name === undefined ? "" : `${String(id)} ${name}`;
    }
}

function fill(canvas: HTMLCanvasElement, image: ImageData): void {
    if (canvas.width !== image.width) [canvas.width, canvas.height] = [image.width, image.height];
    canvas.getContext("2d")?.putImageData(image, 0, 0);
}

/** A batch of images is one tall image. */
function tile(batch: ImageData): void {
    for (let index = 0; index < batch.height / WALL.height; index++) {
        const x = (index % WALL.columns) * (WALL.width + GAP);
        const y = Math.floor(index / WALL.columns) * (WALL.height + GAP);
        const top = index * WALL.height;
        page.wall.getContext("2d")?.putImageData(batch, x, y - top, 0, top, WALL.width, WALL.height);
    }
}
