//! The Whitted and path tracers and the film, against statistics, closed forms and `f64` models.
//!
//! Every test is seeded. With `--nocapture` they print what they measure.

mod batches;
mod checkpoints;
mod energy;
mod eye;
mod film;
mod leaks;
mod lights;
mod materials;
mod packed;
mod progressive;
mod sampling;
mod shapes;
mod temporal;
mod tracing;
mod whitted;
mod wrapper;

#[path = "../../src/corpus/stages.rs"]
mod stages;
#[path = "../oracle/support.rs"]
#[allow(dead_code, unused_imports, reason = "the other test program uses the rest")]
mod support;
#[path = "../oracle/vector.rs"]
#[allow(dead_code, reason = "likewise")]
mod vector;

// The stages look for their props here.
use support as props;
