//! The `bitray` program, end to end.

mod commands;
mod errors;
mod folder;
mod machines;
mod render;
mod sensors;
mod workspace;
