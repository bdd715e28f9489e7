//! The path tracer's steps, each over a whole wave of paths before the next.
//!
//! So each step's code stays in the instruction cache, and paths that end make room for sixteen new ones at a time.

use crate::packet::WideTracer;
use crate::simd::queue::Queue;
use crate::simd::{LANE_INDICES, Vector, WIDTH};
use bitray_core::hit::Hit;
use bitray_core::lanes::{Host, State, lanes};
use bitray_core::transport::{Connection, Path, PathTracer};
use std::ops::Range;

/// The vectors in a wave.
const VECTORS: usize = 8;

/// Traces these of a tile's samples.
#[lanes]
pub fn trace<L: Vector>(l: L, tracer: &PathTracer<L, WideTracer>, mut numbers: Range<u32>) {
    let (mut paths, mut hits, mut connections) =
        ([Path::zero(); VECTORS], [Hit::zero(); VECTORS], [Connection::zero(); VECTORS]);
    // The paths that go on, until they fill a vector; and the bits of the lanes of each vector that hold one.
    let (mut survivors, mut present) = (Queue::<{ Path::<Host>::WORDS }, WIDTH>::default(), [0; VECTORS]);
    let mut count = 0;
    loop {
        while count < VECTORS && !numbers.is_empty() {
            let fresh = numbers.len().min(WIDTH) as u32;
            present[count] = (1 << fresh) - 1;
            l.when(L::mask(present[count]), (), |l| {
                paths[count] = tracer.start(l, L::uints(&LANE_INDICES.0) + numbers.start)
            });
            (count, numbers.start) = (count + 1, numbers.start + fresh);
        }
        if count < VECTORS && survivors.length > 0 {
            (paths[count], present[count]) = survivors.pop();
            count += 1;
        } else if count == 0 {
            return;
        }
        for k in 0..count {
            l.when(L::mask(present[k]), (), |l| hits[k] = tracer.trace(l, &paths[k]));
        }
        for k in 0..count {
            l.when(L::mask(present[k]), (), |l| {
                tracer.scatter(l, &mut paths[k], hits[k], &mut connections[k])
            });
        }
        for k in 0..std::mem::take(&mut count) {
            l.when(L::mask(present[k]), (), |l| tracer.settle(l, &mut paths[k], &connections[k]));
            survivors.push(&paths[k], present[k] & L::bits(paths[k].goes_on()));
            if survivors.length >= WIDTH {
                (paths[count], present[count]) = survivors.pop();
                count += 1;
            }
        }
    }
}
