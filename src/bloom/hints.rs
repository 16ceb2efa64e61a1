//! Fetching a lone item's cache lines while the server looks its key up.

use bloomrange_base::Hints;
use bloomrange_bloom::{Filter, Hint};
use bloomrange_host::Arg;

use crate::filters;

thread_local! {
    static HINTS: Hints<Hint> = const { Hints::empty() };
}

#[inline]
pub fn prefetch(name: &Arg, items: &[Arg]) -> impl FnOnce(&Filter) {
    filters::prefetch(&HINTS, name, items, Hint::prefetch, Filter::hint)
}
