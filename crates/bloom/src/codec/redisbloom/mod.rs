//! RedisBloom's two encodings of a classic filter.

pub mod chunks;
pub mod header;
pub mod rdb;
