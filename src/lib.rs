//! Bloom filters and IP range tables for Redis and Valkey.

mod args;
mod bloom;
mod error;
mod host;
mod iprange;
mod settings;

use error::Result;
use host::{Arg, Loader};

fn load(loader: &mut Loader, args: &[Arg]) -> Result {
    settings::load(loader, args)?;
    if settings::bloom_commands() {
        bloom::register(loader)?;
        settings::register_for_filters(loader)?;
    }
    iprange::register(loader)
}
