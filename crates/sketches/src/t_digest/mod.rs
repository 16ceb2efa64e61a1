//! T-digests: quantiles of a stream of numbers.
