//! The renderer of bitray, and the trait that its backends implement.
