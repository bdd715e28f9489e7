//! URDF and the mesh formats that come with it, on tiny files written here and on public robots.
#![cfg(feature = "robots")]

mod absent;
mod broken;
#[path = "../gltf/builder.rs"]
#[allow(dead_code, reason = "the glTF tests use the rest")]
mod builder;
mod collada;
mod everyday;
mod images;
mod loose_urdf;
mod obj;
mod ply;
mod references;
mod samples;
mod stl;
mod support;
mod urdf;
#[cfg(feature = "xacro")]
mod xacro;
