//! Count-min sketches, top-k and t-digests, each beside a naive twin. Every test is seeded.

mod count_min;
mod support;
mod t_digest;
mod top_k;
