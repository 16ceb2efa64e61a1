//! `EXISTS` and `MEXISTS`, for Bloom filters and cuckoo filters alike. A missing key holds nothing.

use std::thread::LocalKey;

use bloomrange_base::upload::Chunked;
use bloomrange_base::{Hints, Result};
use bloomrange_host::{Arg, Args, Call, Context};

use crate::filters::{self, with_answers};

pub trait Lookup: Chunked {
    /// Lets a lone item's cache lines be fetched while the server looks its key up.
    type Hint: Copy;

    const HINTS: &LocalKey<Hints<Self::Hint>>;
    const HINT_OF: fn(&Self) -> Option<Self::Hint>;
    const PREFETCH: fn(Self::Hint, &[u8]);

    fn look_up(&self, call: &Call, items: &[Arg], found: &mut [bool]);
}

pub fn exists<T: Lookup>(context: &mut Context, mut args: Args) -> Result {
    let ([name], mut found) = (args.required(), [false]);
    look_up::<T>(context, name, &args.required::<1>()[..], &mut found)?;
    context.reply_bool(found[0]);
    Ok(())
}

pub fn mexists<T: Lookup>(context: &mut Context, mut args: Args) -> Result {
    let ([name], items) = (args.required(), args.rest());
    with_answers(items.len(), false, |found| {
        look_up::<T>(context, name, items, found)?;
        context.reply_array(found.len());
        found.iter().for_each(|&found| context.reply_bool(found));
        Ok(())
    })
}

#[inline]
fn look_up<T: Lookup>(context: &Context, name: &Arg, items: &[Arg], found: &mut [bool]) -> Result {
    let leave_hint = prefetch(name, items);
    if let Some(filter) = filters::open::<T>(&context.read(name))? {
        leave_hint(filter);
        filter.look_up(context, items, found);
    }
    Ok(())
}

/// Starts a lone item's fetch, if the key has left a hint. Give the result the filter once it is
/// found, to leave the next hint.
#[inline(always)]
pub fn prefetch<T: Lookup>(name: &Arg, items: &[Arg]) -> impl FnOnce(&T) {
    let name = name.bytes();
    if let ([item], Some(hint)) = (items, T::HINTS.with(|hints| hints.of(name).get())) {
        T::PREFETCH(hint, item.bytes());
    }
    |filter| T::HINTS.with(|hints| hints.of(name).set(T::HINT_OF(filter)))
}
