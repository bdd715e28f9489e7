// The loop that flies and draws. Changes of scene and backend wait their turn between frames.

import { type Fidelity, Pool } from "bitray";
import { Controls } from "./controls.js";
import { Flight } from "./flight.js";
import { Pace } from "./pace.js";
import { count, messageOf, page, showProblem } from "./page.js";
import { Screens } from "./screens.js";
import { type Shot, Stage } from "./stage.js";
import { type Source, WALL, World } from "./world.js";

/** The longest step of the flight, in seconds, however slow a frame is. */
const LONGEST_STEP = 0.1;
/** What stands in for path tracing while the camera moves. */
const IN_MOTION: Fidelity = "high";

export class App {
    readonly #controls = new Controls(() => (page.tour.checked = page.pause.checked = false));
    readonly #screens = new Screens();
    readonly #pace = new Pace();
    readonly #changes: (() => Promise<void>)[] = [];
    #stage: Stage;
    #flight: Flight;
    /** What the screens show, so that a paused flight is drawn again only if that changes. */
    #drawn = "";

    static async start(source: Source): Promise<App> {
        const pool = await Pool.open();
        return new App(await Stage.build(pool, await World.load(pool, source)));
    }

    private constructor(stage: Stage) {
        [this.#stage, this.#flight] = [stage, new Flight(stage.world)];
    }

    /** If that fails, the old scene stays. */
    changeScene(name: string, source: () => Source | Promise<Source>): void {
        this.#changes.push(async () => {
            page.status.textContent = `Loading ${name}…`;
            const old = this.#stage;
            const world = await World.load(old.world.pool, await source());
            this.#stage = await Stage.build(old.pool, world).catch(async (error: unknown) => {
                await world.free();
                throw error;
            });
            this.#flight = new Flight(world);
            page.tour.checked = world.tour.length > 0 && page.fidelity.value !== "path";
            await Promise.all([old.free(), old.world.free()]);
        });
    }

    /** If that fails, the old backend stays. */
    changeBackend(backend: string): void {
        this.#changes.push(() => this.#use(backend));
    }

    async run(): Promise<never> {
        await this.#describe();
        let elapsed = 0;
        for (;;) {
            const start = performance.now();
            await new Promise(requestAnimationFrame);
            const [change, woken] = [this.#changes.shift(), performance.now()];
            if (change) {
                await this.#apply(change);
            } else if (await this.#draw(Math.min(elapsed / 1000, LONGEST_STEP)).catch(this.#recover.bind(this))) {
                elapsed = performance.now() - start;
                this.#pace.count(performance.now() - woken, elapsed);
            }
        }
    }

    async #apply(change: () => Promise<void>): Promise<void> {
        showProblem();
        await change().catch((error: unknown) => {
            showProblem(messageOf(error));
        });
        await this.#describe();
    }

    async #use(backend: string): Promise<void> {
        const old = this.#stage;
        if (backend === old.pool.backend) return;
        page.status.textContent = "Changing the backend…";
        const cpu = old.world.pool;
        const pool = backend === "webgpu" ? await Pool.open({ backend }) : cpu;
        this.#stage = await Stage.build(pool, old.world).catch((error: unknown) => {
            if (pool !== cpu) pool.close();
            throw error;
        });
        if (old.pool === cpu) await old.free();
        else old.pool.close();
    }

    /** Whether it drew a whole new frame, which is what sets the pace. */
    async #draw(seconds: number): Promise<boolean> {
        const isTraced = page.fidelity.value === "path";
        const fidelity = isTraced ? IN_MOTION : (page.fidelity.value as Fidelity);
        const shot: Shot = { width: this.#pace.width(), fidelity, withWall: this.#screens.showsWall };
        const [drawn, isPaused] = [this.#drawn, page.pause.checked];
        const sticks = page.tour.checked ? undefined : this.#controls.sticks();
        if (!isPaused) await this.#flight.advance(seconds, sticks);
        // The propellers never rest, so they do not count.
        this.#drawn = JSON.stringify([shot, isTraced, page.size.value, this.#flight.cameraPose(), this.#flight.pose()]);
        if (this.#drawn === drawn && (isTraced || isPaused)) {
            if (isTraced) await this.#trace();
            return false;
        }
        const frames = await this.#stage.render(this.#flight, shot);
        this.#screens.showView(frames.view, shot.width, isTraced ? "paths gather when the camera rests" : "");
        this.#screens.showOthers(frames, this.#stage.names);
        page.rgb.dataset.drawnBy = this.#stage.pool.backend;
        return true;
    }

    async #trace(): Promise<void> {
        const width = this.#pace.tracedWidth(this.#stage.pool.backend);
        const view = await this.#stage.trace(this.#flight, width);
        if (view) this.#screens.showView(view, width, `${count(this.#stage.tracer.samples, "sample")} a pixel, denoised`);
    }

    #recover(error: unknown): false {
        showProblem(`Rendering failed, and is paused: ${messageOf(error)}`);
        page.pause.checked = true;
        return false;
    }

    async #describe(): Promise<void> {
        const { pool, world } = this.#stage;
        const { name } = await pool.device.info().catch(() => ({ name: "lost" }));
        const { instances, triangles, ignored } = world.info;
        const omissions = ignored.length > 0 ? `; left out: ${ignored.join(", ")}` : "";
        const content = `${count(instances.length, "object")}, ${count(triangles, "triangle")}${omissions}`;
        page.status.textContent = `${world.source.name}: ${content}`;
        const [workers, size] = [count(pool.workers, "worker"), [WALL.width, WALL.height].join(" × ")];
        page.device.textContent = pool.backend === "cpu" ? `SIMD on ${workers}` : `WebGPU: ${name}`;
        page.batch.textContent = `${count(world.viewpoints.length, "camera")} of ${size} pixels`;
        if (this.#changes.length === 0) page.backend.value = pool.backend;
        page.tour.disabled = world.tour.length === 0;
        this.#drawn = "";
    }
}
