//! The SIMD and multi-threaded backend of bitray.
