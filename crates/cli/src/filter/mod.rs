//! A Bloom filter as `add` and `check` see it: one key, or shards that are spread over a cluster.

pub mod create;
pub mod open;
pub mod round;
pub mod shape;
pub mod shards;
