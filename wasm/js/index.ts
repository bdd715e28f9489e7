export * from "../pkg/bitray.js";
export { outputOf } from "./frame.js";
export { load } from "./load.js";
export { Pool, type PoolOptions, type Remote } from "./pool.js";
