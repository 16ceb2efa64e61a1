//! `CMS.*`: count-min sketches.

mod commands;
mod handlers;

use bloomrange_host::{Family, Type};
use bloomrange_sketches::count_min::CountMin;

use crate::settings::REDISBLOOM_FAMILY;

pub static FAMILY: Family = Family {
    category: c"cms",
    commands: commands::COMMANDS,
    types: &[Type::of::<CountMin, 0>()],
    ..REDISBLOOM_FAMILY
};
