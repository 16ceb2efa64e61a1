//! The `BF.*` commands.

mod add;
mod answers;
mod bulk;
mod chunks;
mod clear;
mod commands;
mod counters;
mod create;
mod exists;
mod expiry;
mod info;
mod merge;
mod open;
mod replay;

use bloomrange_bloom::{Filter, Upload};
use bloomrange_host::{Family, Type};

use crate::settings;

pub static FAMILY: Family = Family {
    category: c"bloom",
    commands: commands::COMMANDS,
    types: &[
        Type::of::<Filter, 0>().with_upkeep(expiry::upkeep),
        Type::of::<Filter, 1>(),
        Type::of::<Upload, 0>(),
    ],
    settings: settings::FILTER_SETTINGS,
    counters: &[&counters::FROM_DEFAULTS, &counters::GROWN, &counters::FULL],
    ..settings::REDISBLOOM_FAMILY
};
