//! Private servers for tests and benchmarks.
//!
//! `REDIS_SERVER` picks the server, and `BLOOMRANGE_SO` the module (by default the release build).
//! Everything here panics on failure.

mod client;
mod cluster;
pub mod conformance;
mod paths;
mod sentinel;
mod server;
mod wait;
mod wire;
mod words;

pub use client::Client;
pub use cluster::Cluster;
pub use paths::{built, module_path, redisbloom_path};
pub use sentinel::Sentinel;
pub use server::{Config, Server};
pub use wait::{now, wait_until};
pub use wire::{Wire, encode};
pub use words::{Words, loads, plain, run_all, shown, words};
