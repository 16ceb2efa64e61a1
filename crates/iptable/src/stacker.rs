//! Giving layers to ranges that come in address order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use crate::address::Family;
use crate::range::Range;
use crate::run::{Key, Wide};

/// Picks the first layer that is free. In address order that is the best choice: the number of
/// layers is exactly the depth of the deepest pile. A choice takes time logarithmic in that depth.
#[derive(Clone)]
pub struct Stacker<A = Wide> {
    family: Family,
    /// Where the first layer's last range ends. Most ranges go there, and need no heap.
    first_end: Option<A>,
    /// The other layers, by where their last range ends.
    busy: BinaryHeap<Reverse<(A, usize)>>,
    free: BinaryHeap<Reverse<usize>>,
}

impl<A: Ord> Default for Stacker<A> {
    fn default() -> Self {
        Self {
            family: Family::V4,
            first_end: None,
            busy: BinaryHeap::new(),
            free: BinaryHeap::new(),
        }
    }
}

impl Stacker {
    #[inline]
    pub fn place(&mut self, range: Range) -> usize {
        if self.family != range.family() {
            *self = Self::default();
            self.family = range.family();
        }
        let [first, last] = [range.first_bits(), range.last_bits()].map(Wide::from_bits);
        self.place_bounds(first, last)
    }
}

impl<A: Copy + Ord> Stacker<A> {
    #[inline]
    fn place_bounds(&mut self, first: A, last: A) -> usize {
        if self.first_end.is_none_or(|end| end < first) {
            self.first_end = Some(last);
            return 0;
        }
        while let Some(ended) = self.busy.peek_mut().filter(|top| top.0.0 < first) {
            self.free.push(Reverse(PeekMut::pop(ended).0.1));
        }
        let layer = self.free.pop().map_or(self.busy.len() + 1, |free| free.0);
        self.busy.push(Reverse((last, layer)));
        layer
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::cmp::Ordering;

    use super::Stacker;

    thread_local!(static COMPARISONS: Cell<usize> = const { Cell::new(0) });

    #[derive(Clone, Copy, PartialEq, Eq)]
    struct Counted(usize);

    impl Ord for Counted {
        fn cmp(&self, other: &Self) -> Ordering {
            COMPARISONS.set(COMPARISONS.get() + 1);
            self.0.cmp(&other.0)
        }
    }

    impl PartialOrd for Counted {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            Some(self.cmp(other))
        }
    }

    #[test]
    fn a_deep_pile_takes_few_comparisons_for_each_range() {
        const DEPTH: usize = 10_000;
        let mut stacker = Stacker::default();
        for start in [0, 2 * DEPTH] {
            for level in 0..DEPTH {
                let (first, last) = (start + level, start + 2 * DEPTH - 1 - level);
                assert_eq!(stacker.place_bounds(Counted(first), Counted(last)), level);
            }
        }
        assert!(COMPARISONS.get() < 100 * DEPTH, "{}", COMPARISONS.get());
    }
}
