//! What the commands of Bloom filters and cuckoo filters have in common.

use std::cell::Cell;
use std::ffi::CStr;

use bloomrange_base::upload::{Chunked, Loaded, Upload};
use bloomrange_base::{Error, Result};
use bloomrange_host::{Call, Key, KeyMut, OwnedArgs};

pub const NOT_FOUND: &str = "ERR not found";

/// `None` for a missing key. An unfinished load is an error.
#[inline]
pub fn open<'a, T: Chunked>(key: &'a Key) -> Result<Option<&'a T>> {
    key.get().map_err(|_| not_a_filter::<T>(key))
}

pub fn open_existing<'a, T: Chunked>(key: &'a Key) -> Result<&'a T> {
    open(key)?.ok_or(NOT_FOUND.into())
}

#[cold]
fn not_a_filter<T: Chunked>(key: &Key) -> Error {
    let prefix = T::TYPES[0].prefix;
    match key.get::<Upload<T>>() {
        Ok(_) => Error::because(format_args!(
            "the filter is not whole: send its other chunks with {prefix}.LOADCHUNK, or DEL it"
        )),
        Err(wrong_type) => wrong_type,
    }
}

/// `LOADCHUNK`, for a key that holds no whole filter.
pub fn take_chunk<T: Chunked>(key: &mut KeyMut, call: &Call, cursor: u64, data: &[u8]) -> Result {
    let (limit, is_header) = (call.limit::<T>(), T::is_header(cursor, data));
    let new_value = match key.get_mut::<Upload<T>>()? {
        Some(_) if is_header => {
            return Err("ERR the key holds an unfinished load: DEL it to start again".into());
        }
        Some(upload) => (upload.push(cursor, data, &limit)).map(|whole| whole.map(Loaded::Whole)),
        None if is_header => Upload::begin(cursor, data, &limit).map(Some),
        None => return Err(NOT_FOUND.into()),
    };
    match new_value.map_err(Into::into)? {
        Some(Loaded::Whole(filter)) => key.set(filter),
        Some(Loaded::Partial(upload)) => key.set(upload),
        None => {}
    }
    Ok(())
}

/// Lends `work` room for so many answers, without an allocation for the usual batch.
#[inline]
pub fn with_answers<T: Copy, R>(count: usize, blank: T, work: impl FnOnce(&mut [T]) -> R) -> R {
    match [blank; 256].get_mut(..count) {
        Some(answers) => work(answers),
        None => work(&mut vec![blank; count]),
    }
}

/// The arguments that replayed the last creation. Spelling them out is slow, and filters are often
/// made by the million with one spec.
pub struct LastCreation<S>(Cell<Option<(S, OwnedArgs)>>);

impl<S: Copy + PartialEq> LastCreation<S> {
    pub const fn none() -> Self {
        Self(Cell::new(None))
    }

    /// Lends `replay` the words of the line that `spell_out` gives for this spec.
    pub fn with_args<R>(
        &self,
        spec: S,
        spell_out: impl FnOnce(S) -> String,
        replay: impl FnOnce(&OwnedArgs) -> R,
    ) -> R {
        let last = self.0.take().filter(|(last, _)| *last == spec);
        let args = last.map_or_else(|| spell_out(spec).split(' ').collect(), |(_, args)| args);
        let result = replay(&args);
        self.0.set(Some((spec, args)));
        result
    }
}

/// The value of a field in a reply to `INFO`.
pub enum Figure {
    Count(Option<u64>),
    Rate(f64),
    Word(&'static CStr),
}

pub fn reply_fields(call: &Call, fields: &[(&'static CStr, Figure)]) {
    call.reply_map(fields.len());
    for (label, figure) in fields {
        call.reply_status(label);
        reply_figure(call, figure);
    }
}

pub fn reply_figure(call: &Call, figure: &Figure) {
    match *figure {
        Figure::Count(Some(count)) => call.reply_integer(count),
        Figure::Count(None) => call.reply_nil(),
        Figure::Rate(rate) => call.reply_double(rate),
        Figure::Word(word) => call.reply_status(word),
    }
}
