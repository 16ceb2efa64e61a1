//! The shape of a run: a root over any number of branches, each over at most 256 leaves.
//!
//! The depth is fixed, so a lookup is the same few steps at any size. The root has a child for every
//! ten thousand rows or so, so even shifting all of it is quick.

use std::ops::ControlFlow;

use bloomrange_base::Defragmenter;

use super::branch::Branch;
use super::guide::DirectIndex;
use super::key::Key;
use super::level::Level;
use super::row::{NEVER, Row};
use crate::heap::Sweep;

/// No branch or leaf is empty. A run with no rows can only be extended or dropped.
#[derive(Clone)]
pub struct Run<K> {
    pub(super) root: Level<K, Branch<K>, DirectIndex>,
    pub(super) soonest: u64,
    pub(super) heap: usize,
}

/// A row's place, or the place just past a leaf's last row. Any write makes it stale.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub(super) branch: usize,
    pub(super) leaf: usize,
    pub(super) row: usize,
}

impl<K: Key> Default for Run<K> {
    fn default() -> Self {
        Self {
            root: Level::new(Vec::new()),
            soonest: NEVER,
            heap: 0,
        }
    }
}

impl<K: Key> Run<K> {
    pub fn is_empty(&self) -> bool {
        self.root.len() == 0
    }

    /// The earliest expiry.
    pub fn soonest(&self) -> u64 {
        self.soonest
    }

    pub fn heap_bytes(&self) -> usize {
        self.heap
    }

    /// The first address of the first row, and the last of the last.
    pub fn extent(&self) -> Option<(u128, u128)> {
        let branch = self.root.children.last()?;
        let leaf = branch.leaf(branch.len() - 1);
        Some((self.root.keys[0].bits(), leaf.row(leaf.len() - 1).last))
    }

    /// The rows from `start` on, in order, each with its position.
    #[inline]
    pub fn rows_at(&self, start: Position) -> impl Iterator<Item = (Position, Row)> {
        let mut next = start;
        std::iter::from_fn(move || {
            loop {
                let branch = self.root.children.get(next.branch)?;
                match (next.leaf < branch.len()).then(|| branch.leaf(next.leaf)) {
                    Some(leaf) if next.row < leaf.len() => {
                        let found = (next, leaf.row(next.row));
                        next.row += 1;
                        return Some(found);
                    }
                    Some(_) => (next.leaf, next.row) = (next.leaf + 1, 0),
                    None => (next.branch, next.leaf) = (next.branch + 1, 0),
                }
            }
        })
    }

    pub fn defragment(&mut self, sweep: &mut Sweep<impl Defragmenter>) -> ControlFlow<u64> {
        sweep.step(|mover| self.root.defragment(mover))?;
        let mut branches = self.root.children.iter_mut();
        branches.try_for_each(|branch| sweep.step(|mover| branch.defragment(mover)))
    }
}
