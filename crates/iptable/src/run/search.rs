//! Finding rows in a run. A lookup is a chain of loads that each may miss the cache, so it comes in
//! steps, and callers do other work, or other lookups, while a step's memory arrives.

use super::guide::Fences;
use super::key::Key;
use super::leaf::Leaf;
use super::row::Row;
use super::tree::{Position, Run};
use crate::heap::prefetch_items;

/// How many lookups are made side by side.
pub const GROUP: usize = 64;
/// How many leaves are on their way while one is searched. More would overflow the CPU's queue of
/// cache misses, and it would wait with nothing to do.
const LEAVES_AHEAD: usize = 8;

/// The one leaf that can hold some key.
#[derive(Clone, Copy)]
pub struct LeafRef<'a, K> {
    leaf: &'a Leaf,
    base: K,
}

impl<K: Key> LeafRef<'_, K> {
    /// The row that holds `key`, or else [`Row::GAP`] or another row that has expired at any time.
    #[inline(always)]
    pub fn find(self, key: K) -> Row {
        self.leaf.holding(self.base, key)
    }
}

impl<K: Key> Run<K> {
    /// Goes down to `key`'s leaf, and starts loading it.
    #[inline(always)]
    pub fn leaf_for(&self, key: K) -> LeafRef<'_, K> {
        self.descend(key).1
    }

    /// [`LeafRef::find`] for up to [`GROUP`] keys. `found` gets each key's index, and its row.
    #[inline(always)]
    pub fn find_each(&self, keys: &[K], mut found: impl FnMut(usize, Row)) {
        let first = &self.root.children[0];
        let mut spans = [(first, 0); GROUP];
        for (place, &key) in spans.iter_mut().zip(keys) {
            let branch = &self.root.children[self.root.child_for(key)];
            let span = branch.guide.span(&branch.keys, key);
            prefetch_items(&branch.keys, span, 16);
            *place = (branch, span);
        }
        let mut leaves = [LeafRef {
            leaf: &first.children[0],
            base: first.keys[0],
        }; GROUP];
        for ((place, &(branch, span)), &key) in leaves.iter_mut().zip(&spans).zip(keys) {
            let index = Fences::floor_in_span(&branch.keys, span, key);
            prefetch_items(&branch.children, index, 1);
            (place.leaf, place.base) = (&branch.children[index], branch.keys[index]);
        }
        let leaves = &leaves[..keys.len()];
        for early in leaves.iter().take(LEAVES_AHEAD) {
            early.leaf.prefetch();
        }
        for (index, (leaf, &key)) in leaves.iter().zip(keys).enumerate() {
            if let Some(later) = leaves.get(index + LEAVES_AHEAD) {
                later.leaf.prefetch();
            }
            found(index, leaf.find(key));
        }
    }

    /// The last row that starts at or before `key`, if any, and the position after that row.
    #[inline]
    pub fn floor(&self, key: u128) -> (Option<Row>, Position) {
        let (mut position, LeafRef { leaf, base }) = self.descend(K::from_bits(key));
        let index = leaf.floor(base.bits(), key);
        position.row = index.map_or(0, |index| index + 1);
        (index.map(|index| leaf.row(base.bits(), index)), position)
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
        let number = self.root.child_for(key);
        let branch = &self.root.children[number];
        let span = branch.guide.span(&branch.keys, key);
        prefetch_items(&branch.children, span, 16);
        let index = Fences::floor_in_span(&branch.keys, span, key);
        let (leaf, base) = (&branch.children[index], branch.keys[index]);
        leaf.prefetch();
        let position = Position {
            branch: number,
            leaf: index,
            row: 0,
        };
        (position, LeafRef { leaf, base })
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
