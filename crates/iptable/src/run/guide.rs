//! Shortcuts into a node's sorted keys. Each finds the *floor*: the index of the last key at or
//! below a given one, or else 0.

use std::hint::select_unpredictable;

use bloomrange_base::Defragmenter;

use super::key::Key;
use crate::heap::allocated_for;

/// The most keys that [`Fences`] can search.
pub const FANOUT: usize = 256;
const SPAN: usize = 16;

pub trait Guide<K>: Clone {
    fn new(keys: &[K]) -> Self;

    /// Called when a key has changed, and their number has not.
    fn key_changed(&mut self, keys: &[K]);

    fn floor(&self, keys: &[K], key: K) -> usize;

    fn heap_bytes(&self) -> usize {
        0
    }

    fn defragment(&mut self, _: &mut impl Defragmenter) {}
}

/// Every sixteenth key of a branch. A search is two rounds of independent comparisons, where the
/// loads of a binary search would wait for each other.
#[derive(Clone)]
pub struct Fences<K>([K; FANOUT / SPAN]);

impl<K: Key> Fences<K> {
    /// The first of the sixteen indexes among which the floor is.
    #[inline(always)]
    pub fn span(&self, keys: &[K], key: K) -> usize {
        (count_through(&self.0, key) * SPAN).min(keys.len().saturating_sub(SPAN))
    }

    #[inline(always)]
    pub fn floor_in_span(keys: &[K], span: usize, key: K) -> usize {
        let passed = match keys[span..].first_chunk::<SPAN>() {
            Some(keys) => count_through(keys, key),
            None => count_through(keys, key),
        };
        (span + passed).saturating_sub(1)
    }
}

impl<K: Key> Guide<K> for Fences<K> {
    fn new(keys: &[K]) -> Self {
        let last_span = keys.len().saturating_sub(SPAN);
        Self(std::array::from_fn(|number| {
            let fence = keys.get(last_span.min((number + 1) * SPAN));
            fence.copied().unwrap_or(K::from_bits(0))
        }))
    }

    fn key_changed(&mut self, keys: &[K]) {
        *self = Self::new(keys);
    }

    #[inline(always)]
    fn floor(&self, keys: &[K], key: K) -> usize {
        Self::floor_in_span(keys, self.span(keys, key), key)
    }
}

/// The floor for each value of a key's top bits, counted from the lowest key. Most slots lie within
/// one or two branches, so one comparison ends the search. Its answer is checked, so the index may
/// be out of date, and is rebuilt only when the number of keys changes.
#[derive(Clone)]
pub struct DirectIndex {
    /// Empty while there are few keys.
    slots: Box<[u32]>,
    shift: u8,
}

impl DirectIndex {
    const FEWEST_KEYS: usize = 4;
    const SLOTS_PER_KEY: usize = 4;
    /// Keeps a rebuild near 50 µs.
    const MOST_SLOTS: usize = 1 << 15;
}

impl<K: Key> Guide<K> for DirectIndex {
    fn new(keys: &[K]) -> Self {
        let (mut slots, mut shift) = (Vec::new(), 0);
        if let [lowest, .., highest] = keys
            && keys.len() >= Self::FEWEST_KEYS
        {
            let len = (keys.len() * Self::SLOTS_PER_KEY).next_power_of_two();
            let len = len.min(Self::MOST_SLOTS);
            let spread = highest.bits() - lowest.bits();
            shift = (spread.ilog2() + 1).saturating_sub(len.ilog2());
            slots.reserve_exact(len);
            for (index, next) in keys[1..].iter().enumerate() {
                let slots_before = ((next.bits() - lowest.bits() - 1) >> shift) as usize + 1;
                slots.resize(slots_before, index as u32);
            }
            slots.resize(len, keys.len() as u32 - 1);
        }
        Self {
            slots: slots.into(),
            shift: shift as u8,
        }
    }

    fn key_changed(&mut self, _: &[K]) {}

    #[inline(always)]
    fn floor(&self, keys: &[K], key: K) -> usize {
        let Some(last_slot) = self.slots.len().checked_sub(1) else {
            return count_through(keys, key).saturating_sub(1);
        };
        let offset = K::from_bits(key.bits().saturating_sub(keys[0].bits())).bits();
        let slot = (offset >> (self.shift & K::SHIFT_MASK)).min(last_slot as u128);
        let next_passes = |index: usize| keys.get(index + 1).is_some_and(|&next| next <= key);
        let guess = self.slots[slot as usize] as usize;
        let guess = guess + usize::from(next_passes(guess));
        if keys[guess] <= key && !next_passes(guess) {
            return guess;
        }
        last_passing(keys.len(), |index| keys[index] <= key)
    }

    fn heap_bytes(&self) -> usize {
        allocated_for(&*self.slots)
    }

    fn defragment(&mut self, mover: &mut impl Defragmenter) {
        mover.move_slice(&mut self.slots);
    }
}

/// A binary search without a branch to mispredict: the last index below `len` that passes, or else
/// 0. Those that pass come first.
#[inline(always)]
pub fn last_passing(len: usize, passes: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut size) = (0, len);
    while size > 1 {
        let half = size / 2;
        low = select_unpredictable(passes(low + half), low + half, low);
        size -= half;
    }
    low
}

#[inline(always)]
fn count_through<K: Key>(keys: &[K], key: K) -> usize {
    let passing = keys.iter().map(|&start| u32::from(start <= key));
    passing.sum::<u32>() as usize
}
