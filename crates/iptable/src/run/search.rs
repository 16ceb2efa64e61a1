//! Searching one node without a branch to mispredict.

use std::hint::select_unpredictable;

/// The last of `len` places, `stride` apart, that passes, or else 0. Those that pass come first.
#[inline(always)]
pub fn last_passing(len: usize, stride: usize, passes: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut size) = (0, len);
    while size > 1 {
        let half = size / 2;
        let middle = low + half * stride;
        low = select_unpredictable(passes(middle), middle, low);
        size -= half;
    }
    low
}

/// The index of the last of at most 128 sorted keys that is at or below `key`, or else 0. The loads
/// of each of its two rounds are independent, where those of a binary search wait for each other.
/// In between, `narrowed` gets the first of the sixteen indexes that are left.
#[inline(always)]
pub fn floor_index<K: Copy + Ord>(keys: &[K], key: K, narrowed: impl FnOnce(usize)) -> usize {
    const SPAN: usize = 16;
    let passing = |keys: &[K]| {
        keys.iter()
            .map(|&start| u32::from(start <= key))
            .sum::<u32>() as usize
    };
    let Some(last_span) = keys.len().checked_sub(SPAN) else {
        return passing(keys).saturating_sub(1);
    };
    let span = |number: usize| last_span.min(number * SPAN);
    let low = span(
        (1..8)
            .map(|number| usize::from(keys[span(number)] <= key))
            .sum(),
    );
    narrowed(low);
    (low + passing(&keys[low..low + SPAN])).saturating_sub(1)
}
