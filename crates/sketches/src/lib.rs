//! RedisBloom's other four types, each an algorithm and a codec. This crate knows no server.

pub mod count_min;
pub mod cuckoo;
mod grid;
mod numbers;
mod stored;
pub mod t_digest;
pub mod top_k;

pub use grid::Grid;
pub use numbers::Batch;
