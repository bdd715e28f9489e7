// A scene, and what the demo needs to know to fly in it. That comes from the CPU, whichever backend draws.

import type { Pool, Remote, Renderer, Scene, SceneInfo } from "bitray";
import { add, angles, distance, triples, type Vector } from "./vector.js";

export const WALL = { columns: 12, rows: 3, width: 80, height: 60 };

/** A scene whose diagonal is outside this range, in metres, gets a drone and a speed to match. */
const LIFE_SIZE = [4, 100];
const DIAGONAL_IN_UNITS = 6;

export interface Source {
    name: string;
    load(pool: Pool): Promise<Remote<Scene>>;
}

export interface Viewpoint {
    eye: Vector;
    yaw: number;
    pitch: number;
    /** Horizontal, in degrees. */
    fov: number;
}

export function house(seed: number): Source {
    return { name: `House ${String(seed)}`, load: (pool) => pool.device.house(seed) };
}

export async function file(chosen: File): Promise<Source> {
    const bytes = await chosen.arrayBuffer();
    return { name: chosen.name, load: (pool) => pool.device.loadScene(bytes, chosen.name) };
}

export class World {
    readonly tour: Vector[];
    /** The length that stands for a metre. */
    readonly unit: number;

    static async load(pool: Pool, source: Source): Promise<World> {
        const scene = await source.load(pool);
        try {
            const info = await scene.info();
            if (info.triangles === 0) throw new Error(`${source.name}: it has no triangles to show`);
            const cameras = await scene.defaultCameras(WALL.columns * WALL.rows, WALL.width / WALL.height);
            const scout = await pool.device.renderer(scene, { width: 1, height: 1, outputs: ["depth"] });
            return new World(pool, source, scene, info, viewpoints(cameras), scout);
        } catch (error) {
            await scene.free();
            throw error;
        }
    }

    private constructor(
        readonly pool: Pool,
        readonly source: Source,
        readonly scene: Remote<Scene>,
        readonly info: SceneInfo,
        readonly viewpoints: Viewpoint[],
        private readonly scout: Remote<Renderer>,
    ) {
        const [low, high] = triples(info.bounds ?? new Float32Array(6));
        const diagonal = distance(low, high);
        const isLifeSize = info.tour.length > 0 || (diagonal >= LIFE_SIZE[0] && diagonal <= LIFE_SIZE[1]);
        this.unit = isLifeSize ? 1 : diagonal / DIAGONAL_IN_UNITS;
        this.tour = triples(info.tour);
    }

    /** How many units it is to the nearest surface in each direction. */
    async room(from: Vector, directions: Vector[]): Promise<number[]> {
        const { range } = await this.scout.cast(directions.flatMap((direction) => [...from, ...direction]));
        return [...range].map((metres) => metres / this.unit);
    }

    async free(): Promise<void> {
        await Promise.all([this.scout.free(), this.scene.free()]);
    }
}

function viewpoints(cameras: Float32Array): Viewpoint[] {
    return Array.from({ length: cameras.length / 12 }, (_, k) => {
        const [eye, corner, across, down] = triples(cameras.subarray(12 * k, 12 * k + 12));
        const forward = add(add(corner, across, 0.5), down, 0.5);
        const fov = (Math.atan2(Math.hypot(...across) / 2, Math.hypot(...forward)) * 360) / Math.PI;
        return { eye, fov, ...angles(forward) };
    });
}
