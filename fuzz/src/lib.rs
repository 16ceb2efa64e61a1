//! What each fuzz target checks, and the inputs that it starts from.
//!
//! The module's own parsers are compiled in from its source, on a stand-in for the server.

pub mod addresses;
pub mod arguments;
pub mod chunks;
mod exercise;
pub mod rdb;
mod samples;

// The module uses more of these files than the targets do.
#[allow(dead_code)]
#[path = "../../src/args.rs"]
mod args;
#[allow(dead_code)]
#[path = "../../src/error.rs"]
mod error;
#[allow(dead_code)]
mod host;

#[allow(dead_code)]
#[path = "../../src/bloom"]
mod bloom {
    mod open;
    pub mod parse;
    pub mod payload;
    mod redisbloom_rdb;
    mod stored;
}

#[allow(dead_code)]
#[path = "../../src/iprange"]
mod iprange {
    pub mod syntax;
    pub mod value;
}
