//! The glTF loader, on tiny files built here and on public sample models.

mod animation;
mod broken;
mod builder;
#[cfg(any(feature = "draco", feature = "meshopt"))]
mod compressed;
mod containers;
mod geometry;
mod materials;
mod model;
mod nodes;
mod played;
#[cfg(all(feature = "draco", feature = "ktx2", feature = "meshopt"))]
mod samples;
