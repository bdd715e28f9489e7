/** Numbers in a row: 3 for a point, 12 for a camera, and 12 for a pose (3 x 4, row-major [R t]). */
export type Floats = Float32Array | readonly number[];

/** Indices or flags in a row. */
export type Integers = Int32Array | readonly (number | boolean)[];

/** The cameras whose worlds a query asks about: one for all its rays or points, or one for each. By default, the first. */
export type Worlds = number | readonly number[];

/** Where a quaternion's scalar part is: first, as in MuJoCo, or last, as in three.js. */
export type QuaternionOrder = "wxyz" | "xyzw";

/** After glTF's metallic-roughness model, with linear colours. The default is matte white. */
export interface Material {
    color?: Floats;
    metallic?: number;
    roughness?: number;
    emissive?: Floats;
}

/** An analytic shape around its own origin, in metres. Round ones stand along Z, and planes face +Z. */
export type Shape = (
    | { kind: "sphere"; radius: number }
    | { kind: "ellipsoid"; radii: Floats }
    | { kind: "capsule" | "cylinder"; radius: number; height: number }
    | { kind: "cuboid" | "plane"; size: Floats }
    | { kind: "endless_plane" }
) & Visual;

export interface Visual {
    material?: Material;
    transform?: Floats;
    semantic?: number;
    name?: string;
}

/** A mesh whose shape each world sets: by default with `setVertices`, or else with `setHeights`. */
export interface DeformingMesh extends Visual {
    positions: Floats;
    /** Three indices for each. */
    triangles: Integers;
    /** Without them, triangles are flat. */
    normals?: Floats;
    uvs?: Floats;
    deformation?: "vertices" | "heights";
}

/** A punctual light. Its intensity is colour times candela, or times lux if it is directional. */
export type Light = (
    | { kind: "point"; position: Floats }
    | { kind: "spot"; position: Floats; direction: Floats; innerAngle?: number; outerAngle?: number }
    | { kind: "directional"; direction: Floats }
) & { intensity: Floats; radius?: number; range?: number; castsShadows?: boolean };

/** The arrays of a frame, for N cameras of H x W pixels and P probes. Row 0 is on top. */
export interface Outputs {
    /** (N, H, W, 4): sRGB colour and straight alpha, as `ImageData` takes it. */
    rgb: Uint8ClampedArray<ArrayBuffer>;
    /** (N, H, W, 3): the same colour from 0 to 1, before quantisation. */
    rgb_float: Float32Array<ArrayBuffer>;
    /** (N, H, W): metres along the camera's forward axis. A miss is Infinity. */
    depth: Float32Array<ArrayBuffer>;
    /** (N, H, W): metres along the ray. A miss is Infinity. */
    range: Float32Array<ArrayBuffer>;
    /** (N, H, W): the scene's instances, then each overlay's slots. A miss is 0xFFFFFFFF. */
    instance: Uint32Array<ArrayBuffer>;
    /** (N, H, W): the instance's class. A miss is 0xFFFFFFFF. */
    semantic: Uint32Array<ArrayBuffer>;
    /** (N, H, W, 3): the unit geometric normal in the world, facing the ray. A miss is 0. */
    normals: Float32Array<ArrayBuffer>;
    /** (N, H, W, 2): previous minus current position in pixels, on the current frame's grid. */
    flow_backward: Float32Array<ArrayBuffer>;
    /** (N, H, W, 2): current minus previous position in pixels, on the previous frame's grid. */
    flow_forward: Float32Array<ArrayBuffer>;
    /** (N, H, W): 0 valid, 1 miss, 2 behind, 3 out of frame, 4 occluded. */
    flow_backward_status: Uint32Array<ArrayBuffer>;
    /** (N, H, W): likewise for `flow_forward`. */
    flow_forward_status: Uint32Array<ArrayBuffer>;
    /** (N, P): metres along each probe. A miss is Infinity. */
    probe_distance: Float32Array<ArrayBuffer>;
    /** (N, P): 1 where the probe hits, and 0 where it misses. */
    probe_hit: Uint32Array<ArrayBuffer>;
    /** (N, H, W, 3): the hit's position in the world. A miss is Infinity. */
    points: Float32Array<ArrayBuffer>;
    /** (N, H, W, 3): the same as (forward, left, up) from the camera. A miss is Infinity. */
    camera_points: Float32Array<ArrayBuffer>;
    /** (N, H, W, 3): linear, exposed light times alpha, before bloom and tone mapping. */
    radiance: Float32Array<ArrayBuffer>;
    /** (N, H, W): the share that is not transparent background. This and those below need `whitted` or `path`. */
    alpha: Float32Array<ArrayBuffer>;
    /** (N, H, W, 3): the first surfaces' mean linear base colour; paths look past mirrors and glass. A miss is 0. */
    albedo: Float32Array<ArrayBuffer>;
    /** (N, H, W, 3): their mean shading normal in the world, at unit length. A miss is 0. */
    shading_normals: Float32Array<ArrayBuffer>;
    /** (N, H, W, 3): the variance of `radiance` before denoising, if its samples were independent. */
    variance: Float32Array<ArrayBuffer>;
    /** (N): 1 where a camera or its world has a bad pose, vertex or light. With this output, those are no errors. */
    diverged: Uint32Array<ArrayBuffer>;
}

export type Output = keyof Outputs;

/** The outputs that the settings name. They are copies, which the caller may keep. */
export type Frame = Partial<Outputs>;

/** What one device of several rendered of an output. */
export interface Piece {
    /** The length of the whole output. */
    length: number;
    /** Where `values` go in it, as pairs of a start and a length. */
    runs: Uint32Array<ArrayBuffer>;
    values: Outputs[Output];
}

/** A setting that would have no effect, such as `fidelity` with the path tracer, is a `MisuseError`. */
export interface Settings extends SettingsRequest {
    /** The 64-bit seed of all paths. Default: 0. */
    seed?: number | bigint;
}

/** How a renderer will make its next frame. */
export interface Plan {
    backend: string;
    integrator: Integrator;
    /** The samples of colour that each pixel takes, and the width and height at which they are traced. */
    samples: number;
    tracedSize: Uint32Array;
    /** A batch that the device cannot hold is rendered in parts. That needs a CPU device. */
    camerasPerPart: number;
    parts: number;
    /** The most samples in a tile, or 0 without tiles. */
    tileSamples: number;
    /** The device's memory for one part's outputs, for its film, and for a tile. */
    outputBytes: number;
    filmBytes: number;
    tileBytes: number;
    /** All of that, for people to read. */
    text: string;
}

/** Values at other times than shutter close. */
export interface Moments {
    /** At shutter open, for motion blur. */
    open?: Floats;
    /** At the previous frame, for optical flow. Default: the last frame's. */
    previous?: Floats;
}

export interface DeviceInfo {
    backend: string;
    name: string;
    /** Whether it imitates a GPU on the CPU. */
    emulated: boolean;
}

export interface SceneInfo {
    /** Each instance's name, by its id. */
    instances: string[];
    triangles: number;
    /** The least corner and then the greatest, unless the scene is empty. */
    bounds?: Float32Array;
    /** What the loader left out. */
    ignored: string[];
    /** The waypoints of a closed flight path. Only a built-in house has any. */
    tour: Float32Array;
}

export interface AssetInfo {
    /** An animation's clips. A duration is the time of the last key, in seconds. */
    clips: { name: string; duration: number }[];
    /** Each part's name. */
    parts: string[];
    /** The number of joint coordinates. */
    joints: number;
    /** What the loader left out. */
    ignored: string[];
}

/** The nearest hit of each ray. A miss is as in the outputs of the same names. */
export type Hits = Pick<Outputs, "range" | "instance" | "normals">;
