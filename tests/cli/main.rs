//! The `bitray` program, end to end.

mod commands;
mod errors;
mod folder;
mod machines;
mod pack;
mod render;
mod sensors;
mod workspace;
