// The renderers that draw a world on one backend.

import { cameraFromFov, type Fidelity, type Frame, type Pool, poseLookingAt, type Settings } from "bitray";
import type { Flight } from "./flight.js";
import { ASPECT, Rig } from "./rig.js";
import { Tracer, TRACING } from "./tracer.js";
import { add, heading } from "./vector.js";
import { WALL, type World } from "./world.js";

export const SENSORS = { width: 256, height: 144, outputs: ["depth", "instance", "normals", "flow_backward"] } as const;

const FOV = 80;
/** How far the wall's cameras pan each way, as a share of their fields of view, and in how many seconds. */
const PAN = 0.2;
const PAN_PERIOD = 10;

export interface Shot {
    width: number;
    fidelity: Fidelity;
    withWall: boolean;
}

export interface Frames {
    view: Frame;
    sensors: Frame;
    wall?: Frame;
}

export class Stage {
    static async build(pool: Pool, world: World): Promise<Stage> {
        const made: { free(): Promise<void> }[] = [];
        const keep = async <T extends (typeof made)[number]>(making: Promise<T>): Promise<T> => {
            made.push(await making);
            return making;
        };
        const free = async (): Promise<void> => {
            await Promise.allSettled(made.map((object) => object.free()));
        };
        try {
            const scene = pool === world.pool ? world.scene : await keep(world.source.load(pool));
            const quadrotor = await keep(pool.device.quadrotor());
            const { parts } = await quadrotor.info();
            const rig = async (settings: Settings): Promise<Rig> => {
                const usual: Settings = { outputs: ["rgb"], overlays: 1, slotsPerOverlay: parts.length };
                const renderer = await keep(pool.device.renderer(scene, { ...usual, ...settings }));
                const drone = await keep(renderer.spawn(0, quadrotor));
                const seeing = Array.from({ length: settings.cameras ?? 1 }, (_, k) => renderer.setOverlays(k, [0]));
                await Promise.all([...seeing, renderer.setScale(drone, [world.unit, world.unit, world.unit])]);
                return new Rig(renderer, drone);
            };
            const wall = { width: WALL.width, height: WALL.height, cameras: world.viewpoints.length };
            const rigs = [await rig({}), await rig(SENSORS), await rig(wall)];
            const names = [...world.info.instances, ...parts.map((part) => `quadrotor/${part}`)];
            return new Stage(pool, world, names, rigs, new Tracer(await rig(TRACING)), free);
        } catch (error) {
            await free();
            throw error;
        }
    }

    private constructor(
        readonly pool: Pool,
        readonly world: World,
        /** What each instance id stands for. */
        readonly names: string[],
        private readonly rigs: Rig[],
        readonly tracer: Tracer,
        readonly free: () => Promise<void>,
    ) {}

    /** Every call is sent at once, so that the workers never wait for this thread. */
    async render(flight: Flight, { width, fidelity, withWall }: Shot): Promise<Frames> {
        const [viewRig, sensorsRig, wallRig] = this.rigs;
        const camera = cameraOf(flight);
        this.tracer.restart();
        const [, , view, sensors, wall] = await Promise.all([
            viewRig.resize(width),
            viewRig.renderer.setFidelity(fidelity),
            viewRig.shoot(flight, camera),
            sensorsRig.shoot(flight, camera),
            withWall ? wallRig.shoot(flight, this.#wallCameras(flight.time)) : undefined,
        ]);
        return { view, sensors, wall };
    }

    /** The view of the last `render`, path traced with more samples than before. */
    trace(flight: Flight, width: number): Promise<Frame | undefined> {
        return this.tracer.refine(flight, cameraOf(flight), width);
    }

    #wallCameras(time: number): number[] {
        return this.world.viewpoints.flatMap(({ eye, yaw, pitch, fov }, index) => {
            const pan = ((PAN * fov * Math.PI) / 180) * Math.sin((2 * Math.PI * time) / PAN_PERIOD + index);
            const pose = poseLookingAt(eye, add(eye, heading(yaw + pan, pitch), this.world.unit));
            return [...cameraFromFov(pose, fov, WALL.width / WALL.height)];
        });
    }
}

function cameraOf(flight: Flight): number[] {
    return [...cameraFromFov(flight.cameraPose(), FOV, ASPECT)];
}
