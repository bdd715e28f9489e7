// Where the quadrotor and the camera behind it are. Lengths count the world's units.

import { poseFromQuaternion, poseLookingAt } from "bitray";
import type { Sticks } from "./controls.js";
import { add, angles, distance, heading, UP, type Vector, ZERO } from "./vector.js";
import type { World } from "./world.js";

/** In units a second, and radians a second. */
const SPEED = 1.6;
const TOUR_SPEED = 0.9;
const TURN_RATE = 1.6;
const PROPELLER_RATE = 47;

/** The seconds that it takes to answer the sticks. */
const LAG = 0.2;
/** Easing never ends by itself. It is cut short within this speed of rest, and this share of the camera's distance. */
const REST = 0.02;
/** How far it leans at full speed, in radians. */
const LEAN = 0.22;
/** How near it comes to a surface. */
const CLEARANCE = 0.2;
/** The tour steers for the first waypoint that is this far away. */
const LOOK_AHEAD = 0.45;

/** The camera is this far behind and above, or else this share of the way to a surface that is nearer. */
const BEHIND = 0.65;
const ABOVE = 0.13;
const SHORT_OF_SURFACE = 0.8;
const TOUR_PITCH = -0.2;

const AXES: Vector[] = [[1, 0, 0], [0, 1, 0], UP];
const SPINS = [-1, 1, -1, 1];

export class Flight {
    /** In seconds. */
    time = 0;
    readonly #world: World;
    #position: Vector;
    #velocity = ZERO;
    #yaw: number;
    /** The camera's, which the user does not steer. */
    readonly #pitch: number;
    /** The share of its usual distance at which the camera is. */
    #reach = 1;
    /** The one that it is steering for, while it is on the tour. */
    #waypoint: number | undefined;

    constructor(world: World) {
        const { tour, viewpoints, unit } = world;
        const hasTour = tour.length > 0;
        const { yaw, pitch } = hasTour ? { ...angles(add(tour[1], tour[0], -1)), pitch: TOUR_PITCH } : viewpoints[0];
        [this.#world, this.#yaw, this.#pitch] = [world, yaw, pitch];
        this.#position = hasTour ? tour[0] : add(viewpoints[0].eye, this.#toCamera(), -unit);
    }

    /** Flies by the sticks, or without them along the tour. */
    async advance(seconds: number, sticks: Sticks | undefined): Promise<void> {
        const { unit } = this.#world;
        const wanted = sticks ? this.#obey(sticks, seconds) : this.#followTour(seconds);
        this.#velocity = add(this.#velocity, add(wanted, this.#velocity, -1), ease(seconds, LAG));
        if (distance(wanted, ZERO) === 0 && distance(this.#velocity, ZERO) < REST) this.#velocity = ZERO;

        // Each axis is stopped on its own, so that it slides along walls.
        const ways = AXES.map((axis, k) => add(ZERO, axis, this.#velocity[k] < 0 ? -1 : 1));
        const room = await this.#world.room(this.#position, [...ways, this.#toCamera()]);
        const isBlocked = (speed: number, axis: number): boolean => room[axis] < CLEARANCE + Math.abs(speed) * seconds;
        if (sticks) this.#velocity = this.#velocity.map((speed, axis) => (isBlocked(speed, axis) ? 0 : speed));
        this.#position = add(this.#position, this.#velocity, seconds * unit);

        const allowed = Math.min(1, (SHORT_OF_SURFACE * room[3]) / Math.hypot(...this.#toCamera()));
        const growth = Math.max(1 - this.#reach, REST) * ease(seconds, 2 * LAG);
        this.#reach = Math.min(allowed, this.#reach + growth);
        this.time += seconds;
    }

    /** It leans into its motion. */
    pose(): Float32Array {
        const [x, y] = this.#velocity.map((speed) => (speed * LEAN) / SPEED / 2);
        const [cos, sin] = heading(this.#yaw / 2);
        return poseFromQuaternion(this.#position, [x * sin - y * cos, x * cos + y * sin, sin, cos]);
    }

    propellers(): number[] {
        return SPINS.map((spin) => spin * ((this.time * PROPELLER_RATE) % (2 * Math.PI)));
    }

    cameraPose(): Float32Array {
        const { unit } = this.#world;
        const eye = add(this.#position, this.#toCamera(), this.#reach * unit);
        return poseLookingAt(eye, add(eye, heading(this.#yaw, this.#pitch), unit));
    }

    #toCamera(): Vector {
        return add([0, 0, ABOVE], heading(this.#yaw, this.#pitch), -BEHIND);
    }

    #obey({ forward, left, up, turn }: Sticks, seconds: number): Vector {
        this.#waypoint = undefined;
        this.#yaw += turn * TURN_RATE * seconds;
        const level = add(add(ZERO, heading(this.#yaw), forward), heading(this.#yaw + Math.PI / 2), left);
        return add([0, 0, (up * SPEED) / 2], level, SPEED);
    }

    #followTour(seconds: number): Vector {
        const { tour } = this.#world;
        if (this.#waypoint === undefined) {
            const distances = tour.map((point) => distance(point, this.#position));
            this.#waypoint = distances.indexOf(Math.min(...distances));
            this.#position = tour[this.#waypoint];
        }
        while (distance(tour[this.#waypoint], this.#position) < LOOK_AHEAD) {
            this.#waypoint = (this.#waypoint + 1) % tour.length;
        }
        const { yaw, pitch } = angles(add(tour[this.#waypoint], this.#position, -1));
        this.#yaw += angles(heading(yaw - this.#yaw)).yaw * ease(seconds, 2 * LAG);
        return add(ZERO, heading(yaw, pitch), TOUR_SPEED);
    }
}

/** The share of the way to its goal that something gets in a time. */
function ease(seconds: number, lag: number): number {
    return 1 - Math.exp(-seconds / lag);
}
