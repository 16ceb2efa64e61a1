//! Bloom filters and IP range tables for Redis and Valkey.

mod args;
mod error;
mod host;
mod iprange;

use error::Result;
use host::{Arg, Loader};

fn load(loader: &mut Loader, _args: &[Arg]) -> Result {
    iprange::register(loader)
}
