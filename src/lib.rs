//! bitray.
