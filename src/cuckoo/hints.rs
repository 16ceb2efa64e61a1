//! Fetching a lone item's buckets while the server looks its key up.

use bloomrange_base::Hints;
use bloomrange_host::Arg;
use bloomrange_sketches::cuckoo::{Filter, Hint};

use crate::filters;

thread_local! {
    static HINTS: Hints<Hint> = const { Hints::empty() };
}

#[inline]
pub fn prefetch(name: &Arg, items: &[Arg]) -> impl FnOnce(&Filter) {
    filters::prefetch(&HINTS, name, items, Hint::prefetch, Filter::hint)
}
