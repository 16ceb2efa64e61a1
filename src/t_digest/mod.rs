//! `TDIGEST.*`: t-digests.

mod commands;
mod read;
mod stored;
mod write;

use bloomrange_host::{Family, Type};

use crate::settings::REDISBLOOM_FAMILY;

pub static FAMILY: Family = Family {
    category: c"tdigest",
    commands: commands::COMMANDS,
    types: &[Type::of::<stored::Stored, 0>()],
    ..REDISBLOOM_FAMILY
};
