//! The parts of core, each against an answer that owes nothing to it.

mod builder;
mod camera;
mod embedded;
mod hit;
mod ids;
mod layers;
mod math;
mod rng;
mod screw;
mod support;
