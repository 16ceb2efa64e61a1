//! The `IPRANGE.*` commands and their data type.

mod chunks;
mod commands;
mod inspect;
mod lookup;
mod syntax;
mod value;
mod write;

use crate::error::Result;
use crate::host::Loader;

pub fn register(loader: &mut Loader) -> Result {
    loader.register_type::<value::Ranges>()?;
    loader.allow_deferred_drops();
    loader.register_commands(c"iprange", commands::COMMANDS)
}
