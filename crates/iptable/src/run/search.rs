//! Finding rows in a run. A lookup is a chain of loads that each may miss the cache, so it comes in
//! steps, and callers do other work, or other lookups, while a step's memory arrives.

use bloomrange_base::prefetch;

use super::branch::Branch;
use super::guide::Fences;
use super::key::Key;
use super::leaf::Leaf;
use super::row::Row;
use super::tree::{Position, Run};
use crate::heap::{prefetch_items, prefetch_lines};

/// How many lookups are made side by side.
pub const GROUP: usize = 64;
/// How many leaves are on their way while one is searched. More would overflow the CPU's queue of
/// cache misses, and it would wait with nothing to do.
const LEAVES_AHEAD: usize = 12;

/// The one leaf that can hold some key.
#[derive(Clone, Copy)]
pub struct LeafRef<'a, K> {
    bytes: &'a [u8],
    len: usize,
    base: K,
}

impl<'a, K: Key> LeafRef<'a, K> {
    /// The row that holds `key`, or else a row that has expired at any time.
    #[inline(always)]
    pub fn find(self, key: K) -> Row {
        Leaf::holding(self.bytes, self.base, key)
    }

    /// The leaf for `key` among the sixteen from `span` on, and its index.
    #[inline(always)]
    fn in_span(branch: &'a Branch<K>, span: usize, key: K) -> (usize, Self) {
        let index = Fences::floor_in_span(&branch.leaves.keys, span, key);
        let ((bytes, len), base) = (branch.bytes_of(index), branch.leaves.keys[index]);
        (index, Self { bytes, len, base })
    }

    #[inline(always)]
    fn prefetch(self) {
        prefetch_lines::<9>(self.bytes, self.len);
    }
}

impl<K: Key> Run<K> {
    /// Goes down to `key`'s leaf, and starts loading it.
    #[inline(always)]
    pub fn leaf_for(&self, key: K) -> LeafRef<'_, K> {
        self.descend(key).1
    }

    /// Starts loading what a write at `key` changes.
    #[inline(always)]
    pub fn prefetch_for_write(&self, key: K) {
        let (at, _) = self.descend(key);
        prefetch_items(&self.root.children[at.branch].leaves.soonest, at.leaf, 1);
    }

    /// [`LeafRef::find`] for up to [`GROUP`] keys. `found` gets each key's index, and its row.
    #[inline(always)]
    pub fn find_each(&self, keys: &[K], mut found: impl FnMut(usize, Row)) {
        let mut spans = [(&self.root.children[0], 0); GROUP];
        for (place, &key) in spans.iter_mut().zip(keys) {
            let (_, branch, span) = self.span_for(key);
            prefetch_items(&branch.leaves.keys, span, 16);
            *place = (branch, span);
        }
        let mut leaves = [LeafRef {
            bytes: &[],
            len: 0,
            base: K::from_bits(0),
        }; GROUP];
        for ((place, &(branch, span)), &key) in leaves.iter_mut().zip(&spans).zip(keys) {
            *place = LeafRef::in_span(branch, span, key).1;
        }
        let leaves = &leaves[..keys.len()];
        // A prefetch waits while the CPU looks its page up. In a tight loop those waits overlap.
        leaves.iter().for_each(|leaf| prefetch(leaf.bytes, 0));
        for early in leaves.iter().take(LEAVES_AHEAD) {
            early.prefetch();
        }
        for (index, (leaf, &key)) in leaves.iter().zip(keys).enumerate() {
            if let Some(later) = leaves.get(index + LEAVES_AHEAD) {
                later.prefetch();
            }
            found(index, leaf.find(key));
        }
    }

    /// The last row that starts at or before `key`, if any, and the position after that row.
    #[inline]
    pub fn floor(&self, key: u128) -> (Option<Row>, Position) {
        let (mut position, LeafRef { bytes, base, .. }) = self.descend(K::from_bits(key));
        let leaf = Leaf::new(bytes, base.bits());
        let index = leaf.floor(key);
        position.row = index.map_or(0, |index| index + 1);
        (index.map(|index| leaf.row(index)), position)
    }

    /// The rows that end at or after `key`, in order, each with its position.
    #[inline]
    pub fn rows_from(&self, key: u128) -> impl Iterator<Item = (Position, Row)> {
        let (row, after) = self.floor(key);
        let reaches_key = row.is_some_and(|row| row.last >= key);
        self.rows_at(if reaches_key { after.previous() } else { after })
    }

    #[inline(always)]
    fn descend(&self, key: K) -> (Position, LeafRef<'_, K>) {
        let (number, branch, span) = self.span_for(key);
        branch.prefetch_near(span + 8);
        let (index, leaf) = LeafRef::in_span(branch, span, key);
        leaf.prefetch();
        let position = Position {
            branch: number,
            leaf: index,
            row: 0,
        };
        (position, leaf)
    }

    /// `key`'s branch with its number, and the first of the sixteen leaves that may hold `key`.
    #[inline(always)]
    fn span_for(&self, key: K) -> (usize, &Branch<K>, usize) {
        let number = self.root.child_for(key);
        let branch = &self.root.children[number];
        let span = branch.leaves.guide.span(&branch.leaves.keys, key);
        prefetch_items(&branch.leaves.children, span, 16);
        (number, branch, span)
    }
}

impl Position {
    /// The position of the row that [`Run::floor`] found.
    pub fn previous(self) -> Self {
        Self {
            row: self.row - 1,
            ..self
        }
    }
}
