//! Private servers for tests and benchmarks.
//!
//! `REDIS_SERVER` picks the server, and `BLOOMRANGE_SO` the module (by default the release build).
//! Everything here panics on failure.

mod client;
mod cluster;
mod server;
mod wire;

use std::env;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

pub use client::Client;
pub use cluster::Cluster;
pub use server::{Config, Server};
pub use wire::{Wire, encode};

/// A file of the release build, such as `bloomrange`.
pub fn built(name: &str) -> PathBuf {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let target = env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into());
    let path = workspace.join(target).join("release").join(name);
    path.canonicalize()
        .unwrap_or_else(|_| panic!("{} is missing: run `make`", path.display()))
}

pub fn module_path() -> PathBuf {
    let name = format!("libbloomrange{}", env::consts::DLL_SUFFIX);
    env::var_os("BLOOMRANGE_SO").map_or_else(|| built(&name), PathBuf::from)
}

/// The peer module, if `REDISBLOOM_SO` names it. It does not load on servers before version 8.
pub fn redisbloom_path() -> Option<PathBuf> {
    env::var_os("REDISBLOOM_SO")
        .filter(|path| !path.is_empty() && Server::version() >= (8, 0))
        .map(PathBuf::from)
}

/// Unix milliseconds.
pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64
}

/// Polls until the condition holds, for at most two minutes.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        sleep(Duration::from_millis(5));
    }
}
