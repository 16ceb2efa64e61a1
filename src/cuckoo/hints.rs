//! Fetching a lone item's buckets while the server looks its key up.

use bloomrange_base::Hints;
use bloomrange_host::Arg;
use bloomrange_sketches::cuckoo::{Filter, Hint};

thread_local! {
    static HINTS: Hints<Hint> = const { Hints::empty() };
}

/// Starts the fetch, if the key has left a hint. Give the result the filter once it is found.
#[inline]
pub fn prefetch(name: &Arg, items: &[Arg]) -> impl FnOnce(&Filter) {
    let name = name.bytes();
    if let ([item], Some(hint)) = (items, HINTS.with(|hints| hints.of(name).get())) {
        hint.prefetch(item.bytes());
    }
    |filter| HINTS.with(|hints| hints.of(name).set(filter.hint()))
}
