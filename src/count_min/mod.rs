//! The `CMS.*` commands.

use bloomrange_host::Family;

use crate::settings;

pub static FAMILY: Family = Family {
    category: c"cms",
    ..settings::REDISBLOOM_FAMILY
};
