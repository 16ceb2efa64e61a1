//! The `TDIGEST.*` commands.

use bloomrange_host::Family;

use crate::settings;

pub static FAMILY: Family = Family {
    category: c"tdigest",
    ..settings::REDISBLOOM_FAMILY
};
