export * from "../pkg/bitray.js";
export { load } from "./load.js";
export { Pool, type PoolOptions, type Remote } from "./pool.js";
