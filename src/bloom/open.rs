//! From a key to its filter.

use bloomrange_bloom::{Filter, Upload};

use crate::error::{Error, Result};
use crate::host::{Context, Key};

pub const NOT_FOUND: &str = "ERR not found";

impl From<bloomrange_bloom::Error> for Error {
    fn from(error: bloomrange_bloom::Error) -> Self {
        format!("ERR {error}").into()
    }
}

#[inline]
pub fn filter<'a>(key: &'a Key) -> Result<Option<&'a Filter>> {
    key.get().map_err(|_| not_a_filter(key))
}

pub fn existing_filter<'a>(key: &'a Key) -> Result<&'a Filter> {
    filter(key)?.ok_or(NOT_FOUND.into())
}

#[cold]
pub fn not_a_filter(key: &Key) -> Error {
    match key.get::<Upload>() {
        Ok(_) => {
            "ERR the filter is not whole: send its other chunks with BF.LOADCHUNK, or DEL it".into()
        }
        Err(wrong_type) => wrong_type,
    }
}

/// Only a window pays for reading the clock.
#[inline]
pub fn now_for(context: &Context, filter: &Filter) -> u64 {
    filter.span().map_or(0, |_| context.now())
}
