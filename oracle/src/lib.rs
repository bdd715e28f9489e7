//! The conformance corpus and reference backend of bitray.
