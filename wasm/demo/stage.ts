// The renderers that draw a world on one backend.

import { cameraFromFov, type Fidelity, type Frame, type Placement, type Pool, poseLookingAt } from "bitray";
import type { Remote, Renderer, Settings } from "bitray";
import type { Flight } from "./flight.js";
import { add, heading } from "./vector.js";
import { WALL, type World } from "./world.js";

export const ASPECT = 16 / 9;
export const SENSORS = { width: 256, height: 144, outputs: ["depth", "instance", "normals", "flow_backward"] } as const;

const FOV = 80;
/** How far the wall's cameras pan each way, as a share of their fields of view, and in how many seconds. */
const PAN = 0.2;
const PAN_PERIOD = 10;

/** A renderer, and the drone in it. */
interface Rig {
    renderer: Remote<Renderer>;
    drone: Remote<Placement>;
}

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
    #width = 0;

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
                return { renderer, drone };
            };
            const wall = { width: WALL.width, height: WALL.height, cameras: world.viewpoints.length };
            const rigs = [await rig({}), await rig(SENSORS), await rig(wall)];
            const names = [...world.info.instances, ...parts.map((part) => `quadrotor/${part}`)];
            return new Stage(pool, world, names, rigs, free);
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
        readonly free: () => Promise<void>,
    ) {}

    /** Every call is sent at once, so that the workers never wait for this thread. */
    async render(flight: Flight, { width, fidelity, withWall }: Shot): Promise<Frames> {
        const [viewRig, sensorsRig, wallRig] = this.rigs;
        const camera = cameraFromFov(flight.cameraPose(), FOV, ASPECT);
        const resized = width === this.#width ? undefined : viewRig.renderer.resize(width, width / ASPECT);
        this.#width = width;
        const [, , view, sensors, wall] = await Promise.all([
            resized,
            viewRig.renderer.setFidelity(fidelity),
            shoot(viewRig, flight, [...camera]),
            shoot(sensorsRig, flight, [...camera]),
            withWall ? shoot(wallRig, flight, this.#wallCameras(flight.time)) : undefined,
        ]);
        return { view, sensors, wall };
    }

    #wallCameras(time: number): number[] {
        return this.world.viewpoints.flatMap(({ eye, yaw, pitch, fov }, index) => {
            const pan = ((PAN * fov * Math.PI) / 180) * Math.sin((2 * Math.PI * time) / PAN_PERIOD + index);
            const pose = poseLookingAt(eye, add(eye, heading(yaw + pan, pitch), this.world.unit));
            return [...cameraFromFov(pose, fov, WALL.width / WALL.height)];
        });
    }
}

async function shoot({ renderer, drone }: Rig, flight: Flight, cameras: number[]): Promise<Frame> {
    const [, , , frame] = await Promise.all([
        renderer.setBase(drone, flight.pose()),
        renderer.setJoints(drone, flight.propellers()),
        renderer.setCameras(cameras),
        renderer.render(),
    ]);
    return frame;
}
