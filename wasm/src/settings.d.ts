// Generated from src/settings by `BITRAY_BLESS=1 cargo test --lib typescript`.

export type Fidelity = "low" | "medium" | "high" | "veryhigh" | "phong";

export type Integrator = "direct" | "whitted" | "path";

export type Lines = "columns" | "rows";

export type Preset = "offline" | "realtime";

export type ToneMapping = "clamp" | "aces" | "neutral";

export type RollingShutter = {
/**
 * Rows go from the top, as in a camera, and columns from the left, as in a spinning lidar.
 */
lines: Lines,
/**
 * The number of time samples at which the world is placed. With one for each line, every line is exact.
 */
steps: number,
/**
 * The share of the time that the readout takes: below 1 with blur samples. Default: 1.
 */
readout?: number, };

export type SettingsRequest = {
/**
 * Pixels in a row of each image. Default: 64.
 */
width?: number,
/**
 * Rows in each image. Default: 64.
 */
height?: number,
/**
 * The number of cameras. Default: 1.
 */
cameras?: number,
/**
 * What each camera produces. Default: `rgb` and `depth`.
 */
outputs?: readonly Output[],
/**
 * How much work the direct integrator puts into colour. Default: `veryhigh`.
 */
fidelity?: Fidelity,
/**
 * Pixels see only what is deeper than this, in metres. Default: 0.
 */
near?: number,
/**
 * Pixels see only what is this deep at most, in metres. Default: infinity.
 */
far?: number,
/**
 * Whether alpha masks cut holes. Default: true.
 */
alphaMasks?: boolean,
/**
 * Whether cameras see both sides of every surface, even of a one-sided material.
 */
twoSided?: boolean,
/**
 * Colour takes this many samples across each pixel, and as many down. Default: 1.
 */
antiAliasing?: number,
/**
 * Colour takes this many samples between shutter open and close. Default: 0.
 */
blur?: number,
/**
 * The number of probes of each camera. Default: 0.
 */
probes?: number,
/**
 * The number of overlays, which hold the things that move. Default: 0.
 */
overlays?: number,
/**
 * The number of parts that each overlay can hold. Default: 0.
 */
slotsPerOverlay?: number,
/**
 * How light gets to the eye. Default: `direct`.
 */
integrator?: Integrator,
/**
 * The most reflections and refractions between a light and the eye. Default: 8.
 */
maxBounces?: number,
/**
 * The most radiance that a path adds at once after two bounces. Default: infinity, which is unbiased.
 */
clamp?: number,
/**
 * Whether path-traced colour is smoothed within its edges.
 */
denoise?: boolean,
/**
 * Whether path-traced frames are jittered, and blended with those before by optical flow.
 */
temporal?: boolean,
/**
 * With `temporal`, paths are traced at the size over this. Default: 1.
 */
upscale?: number,
/**
 * Whether each frame adds its paths to those before, until anything that the cameras see is set.
 */
progressive?: boolean,
/**
 * Whether the background is left out of colour, and lowers alpha instead. It still gives light.
 */
transparentBackground?: boolean,
/**
 * The share of the light beyond white that spreads around it, from 0 to 1. Default: 0.
 */
bloom?: number,
/**
 * How radiance becomes `rgb` and `rgb_float`. Default: `clamp`.
 */
toneMapping?: ToneMapping,
/**
 * Other defaults for the path tracer, which it chooses. Settings that are given win.
 */
preset?: Preset,
/**
 * Samples in each pixel: paths, or a square number for the Whitted tracer's anti-aliasing grid.
 * Default: 64 paths.
 */
spp?: number,
/**
 * How lines are exposed one after the other, if they are.
 */
rollingShutter?: RollingShutter,
/**
 * The most bytes for samples and rays under way. No bit depends on it. Default: what suits the device.
 */
memoryBudget?: number, };
