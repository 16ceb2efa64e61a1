//! T-digests: quantiles of a stream of numbers.
//!
//! A digest keeps nodes, each the mean and the weight (the number) of some neighbouring values. New
//! values wait unmerged until there are enough of them. A compression then merges neighbours, into
//! heavy nodes near the median and light ones at the ends, where precision matters most.

mod codec;
mod digest;
mod nodes;
mod summary;
pub mod syntax;
mod values;

pub use digest::{Info, TDigest};
pub use summary::Summary;
