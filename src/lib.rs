//! Bloom filters, RedisBloom's other sketches and IP range tables for Redis and Valkey.

#![forbid(unsafe_code)]

mod bloom;
mod count_min;
mod cuckoo;
mod filters;
mod iprange;
mod lookup;
mod settings;
mod t_digest;
mod top_k;

use bloomrange_host::{Module, export_module};

const BLOOMRANGE: Module = Module {
    name: c"bloomrange",
    version: env!("CARGO_PKG_VERSION"),
    families: &[
        &bloom::FAMILY,
        &iprange::FAMILY,
        &cuckoo::FAMILY,
        &count_min::FAMILY,
        &top_k::FAMILY,
        &t_digest::FAMILY,
    ],
};

export_module!(BLOOMRANGE);
