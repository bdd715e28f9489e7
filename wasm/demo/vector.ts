/** Forward, left and up, in metres. */
export type Vector = readonly number[];

export const UP: Vector = [0, 0, 1];
export const ZERO: Vector = [0, 0, 0];

/** `a + factor * b`. */
export function add(a: Vector, b: Vector, factor = 1): Vector {
    return a.map((value, axis) => value + factor * b[axis]);
}

export function distance(a: Vector, b: Vector): number {
    return Math.hypot(...add(a, b, -1));
}

/** The unit vector at these angles, from +X toward +Y and from there toward +Z. */
export function heading(yaw: number, pitch = 0): Vector {
    return [Math.cos(yaw) * Math.cos(pitch), Math.sin(yaw) * Math.cos(pitch), Math.sin(pitch)];
}

export function angles([x, y, z]: Vector): { yaw: number; pitch: number } {
    return { yaw: Math.atan2(y, x), pitch: Math.atan2(z, Math.hypot(x, y)) };
}

export function triples(values: Float32Array): Vector[] {
    return Array.from({ length: values.length / 3 }, (_, k) => [...values.subarray(3 * k, 3 * k + 3)]);
}
