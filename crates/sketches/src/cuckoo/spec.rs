//! The parameters that a filter is created from.

use std::ops::RangeInclusive;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spec {
    /// Of the first table.
    pub capacity: u64,
    /// How many times larger each table is than the one before, once rounded up to a power of two.
    /// With 0 the filter does not grow.
    pub expansion: u16,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// The rate bounds the whole filter, however far it grows.
    Nested { error_rate: f64 },
    /// RedisBloom's layout, bit for bit.
    Classic {
        bucket_size: u8,
        max_iterations: u16,
    },
}

impl Spec {
    pub const MAX_CLASSIC_CAPACITY: u64 = 1 << 30;
    /// It keeps a table within 2^32 buckets.
    pub const MAX_NESTED_CAPACITY: u64 = 1 << 33;
    pub const EXPANSIONS: RangeInclusive<u16> = 0..=32_768;
    pub const BUCKET_SIZES: RangeInclusive<u8> = 1..=u8::MAX;
    pub const ITERATIONS: RangeInclusive<u16> = 1..=u16::MAX;
    pub const MAX_CLASSIC_TABLES: u32 = 65_536;
    /// Below the least, a grown filter's fingerprints would not fit in a machine word. A rate above
    /// the greatest is taken as the greatest, as for Bloom filters.
    pub const ERROR_RATES: RangeInclusive<f64> = 1e-12..=0.25;
}
