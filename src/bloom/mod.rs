//! The `BF.*` commands and their data types.

mod add;
mod answers;
mod chunks;
mod commands;
mod create;
mod exists;
mod hints;
mod info;
mod limit;
mod open;
mod parse;
mod payload;
mod redisbloom_rdb;
mod stored;

use bloomrange_bloom::{Filter, Upload};

use crate::error::Result;
use crate::host::Loader;

pub fn register(loader: &mut Loader) -> Result {
    loader.register_commands(c"bloom", commands::COMMANDS).or(Err(
        "another module, such as RedisBloom or valkey-bloom, has the BF.* commands. Remove that \
         module, or load bloomrange with `bf-commands no` to get only IPRANGE.*",
    ))?;
    loader.register_type::<Filter>()?;
    loader.register_type::<Upload>()
}
