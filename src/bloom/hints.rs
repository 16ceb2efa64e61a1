//! A lone item in a large filter waits on memory for longer than its command otherwise takes. So
//! its lines are asked for where the key's filter last was, while the server looks the key up.

use std::cell::Cell;

use bloomrange_bloom::{Filter, Hint};

use crate::host::Arg;

const SLOTS: usize = 16;

thread_local! {
    static HINTS: [Cell<Option<Hint>>; SLOTS] = const { [const { Cell::new(None) }; SLOTS] };
}

/// Keys that share a slot cost each other only the early start.
pub struct Slot(usize);

impl Slot {
    /// Starts fetching the item's lines, if the key has left a hint.
    #[inline]
    pub fn prefetch(name: &Arg, items: &[Arg]) -> Self {
        let name = name.bytes();
        let slot = (name.len() + name.last().copied().map_or(0, usize::from)) % SLOTS;
        if let ([item], Some(hint)) = (items, HINTS.with(|hints| hints[slot].get())) {
            hint.prefetch(item.bytes());
        }
        Self(slot)
    }

    #[inline]
    pub fn remember(self, filter: &Filter) {
        HINTS.with(|hints| hints[self.0].set(filter.hint()));
    }
}
