//! The `bitray` program, end to end.

mod checkpoint;
mod commands;
mod errors;
mod folder;
mod frames;
mod light;
mod machines;
#[path = "../library/moving_wall.rs"]
mod moving_wall;
mod pack;
mod render;
mod sensors;
mod workspace;
