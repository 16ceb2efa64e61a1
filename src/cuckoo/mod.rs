//! The `CF.*` commands.

use bloomrange_host::Family;

use crate::settings;

pub static FAMILY: Family = Family {
    category: c"cuckoo",
    ..settings::REDISBLOOM_FAMILY
};
