//! The corpus on the reference backends, and answers that owe nothing to the renderer's own code.
//!
//! Equal hashes show that backends agree. These closed forms and `f64` models show that they are right.

mod asynchronous;
mod batches;
mod blur;
mod corpus;
mod defaults;
mod deformation;
mod divergence;
mod faults;
mod first_hits;
mod flow;
mod layers;
mod lens_effects;
mod lenses;
mod library;
mod lidars;
mod lighting;
mod limits;
mod noise;
mod optics;
mod output_formats;
mod overlays;
mod own_tracer;
mod phong;
mod prepare;
mod queries;
mod refusals;
mod rolling_shutter;
mod shapes;
mod sides;
mod spy;
mod stages;
mod steady;
mod support;
mod surfaces;
mod texture_buffer;
mod variation_rows;
mod variations;
mod vector;
mod walks;
mod worlds;
