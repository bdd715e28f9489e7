//! The `bitray` program, end to end.

#[cfg(target_os = "linux")]
mod capped;
mod checkpoint;
mod commands;
mod errors;
mod folder;
mod frames;
#[cfg(unix)]
mod full_disk;
mod light;
mod machines;
#[path = "../library/moving_wall.rs"]
mod moving_wall;
mod pack;
mod render;
mod sensors;
mod settings;
mod workspace;
