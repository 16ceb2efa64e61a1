//! The `CF.*` commands.

mod add;
mod chunks;
mod commands;
mod create;
mod defaults;
mod delete;
mod exists;
mod info;

use bloomrange_base::upload::Upload;
use bloomrange_host::{Family, Type};
use bloomrange_sketches::cuckoo::Filter;

use crate::settings;

pub static FAMILY: Family = Family {
    category: c"cuckoo",
    commands: commands::COMMANDS,
    types: &[
        Type::of::<Filter, 0>(),
        Type::of::<Filter, 1>(),
        Type::of::<Upload<Filter>, 0>(),
    ],
    settings: defaults::SETTINGS,
    ..settings::REDISBLOOM_FAMILY
};
