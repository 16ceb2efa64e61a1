//! The signs, in `INFO`, of filters that were not reserved for what they get.

use bloomrange_bloom::{Added, Error};
use bloomrange_host::Counter;

pub static FROM_DEFAULTS: Counter = Counter::named("filters_created_from_defaults");
pub static GROWN: Counter = Counter::named("filters_grown");
pub static FULL: Counter = Counter::named("filters_refused_as_full");

#[inline]
pub fn count(added: &Added) {
    GROWN.add(added.growths);
    FULL.add(matches!(added.error, Some(Error::Full | Error::Exhausted)).into());
}
