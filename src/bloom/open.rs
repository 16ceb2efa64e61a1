//! From a key to its filter.

use bloomrange_base::{Error, Result};
use bloomrange_bloom::{Filter, Upload};
use bloomrange_host::{Call, Key, KeyMut};

pub const NOT_FOUND: &str = "ERR not found";

#[inline]
pub fn filter<'a>(key: &'a Key) -> Result<Option<&'a Filter>> {
    key.get().map_err(|_| not_a_filter(key))
}

pub fn existing_filter<'a>(key: &'a Key) -> Result<&'a Filter> {
    filter(key)?.ok_or(NOT_FOUND.into())
}

pub fn existing_filter_mut<'a>(key: &'a mut KeyMut) -> Result<&'a mut Filter> {
    existing_filter(key)?;
    key.get_mut()?.ok_or(NOT_FOUND.into())
}

#[cold]
fn not_a_filter(key: &Key) -> Error {
    match key.get::<Upload>() {
        Ok(_) => {
            "ERR the filter is not whole: send its other chunks with BF.LOADCHUNK, or DEL it".into()
        }
        Err(wrong_type) => wrong_type,
    }
}

/// Only a window pays for reading the clock.
#[inline]
pub fn now_for(call: &Call, filter: &Filter) -> u64 {
    filter.span().map_or(0, |_| call.now())
}
