//! The `TOPK.*` commands.

use bloomrange_host::Family;

use crate::settings;

pub static FAMILY: Family = Family {
    category: c"topk",
    ..settings::REDISBLOOM_FAMILY
};
