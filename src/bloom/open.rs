//! From a key to its filter.

use bloomrange_base::Result;
use bloomrange_bloom::Filter;
use bloomrange_host::{Call, Key, KeyMut};

use crate::filters;
pub use crate::filters::NOT_FOUND;

#[inline]
pub fn filter<'a>(key: &'a Key) -> Result<Option<&'a Filter>> {
    filters::open(key)
}

pub fn existing_filter<'a>(key: &'a Key) -> Result<&'a Filter> {
    filters::open_existing(key)
}

pub fn existing_filter_mut<'a>(key: &'a mut KeyMut) -> Result<&'a mut Filter> {
    existing_filter(key)?;
    key.get_mut()?.ok_or(NOT_FOUND.into())
}

/// Only a window pays for reading the clock.
#[inline]
pub fn now_for(call: &Call, filter: &Filter) -> u64 {
    filter.span().map_or(0, |_| call.now())
}
