//! `TOPK.*`: the items that came most often.

mod commands;
mod handlers;

use bloomrange_host::{Family, Type};
use bloomrange_sketches::top_k::TopK;

use crate::settings::REDISBLOOM_FAMILY;

pub static FAMILY: Family = Family {
    category: c"topk",
    commands: commands::COMMANDS,
    types: &[Type::of::<TopK, 0>()],
    ..REDISBLOOM_FAMILY
};
