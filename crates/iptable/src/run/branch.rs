//! A branch: up to 256 leaves, which lie together in one block.
//!
//! So a leaf takes only its key and a four-byte slot above it, and the levels that every lookup
//! passes stay in cache on a table of millions. A leaf that outgrows its slot moves to the end of the
//! block. When the block is full, or mostly holes, its leaves are copied to a new one.

use std::ops::Range;

use bloomrange_base::{Defragmenter, prefetch};

use super::guide::Fences;
use super::key::Key;
use super::leaf::{self, Leaf};
use super::level::{Child, Level};
use super::row::Row;
use crate::heap::allocated;

/// Slots count in these many bytes. The largest block, of the widest rows, stays below 1 MiB.
const UNIT: usize = 16;

/// Where a leaf lies, with any room that it has to grow.
#[derive(Clone, Copy, Default)]
pub struct Slot {
    start: u16,
    units: u16,
}

impl Slot {
    #[inline(always)]
    fn bytes(self) -> Range<usize> {
        let start = usize::from(self.start) * UNIT;
        start..start + usize::from(self.units) * UNIT
    }
}

/// A packed leaf that is in no branch.
pub type Loose<K> = Child<K, Vec<u8>>;

#[derive(Clone)]
pub struct Branch<K> {
    pub leaves: Level<K, Slot, Fences<K>>,
    /// It has [`leaf::PADDING`] bytes after `used`, or more.
    block: Box<[u8]>,
    used: usize,
}

impl<K: Key> Branch<K> {
    /// Leaves no room to grow, since most large tables are loaded once and then only read.
    pub fn new(leaves: Vec<Loose<K>>) -> Self {
        let size = |leaf: &[u8]| leaf.len().next_multiple_of(UNIT);
        let total: usize = leaves.iter().map(|leaf| size(&leaf.2)).sum();
        let mut branch = Self {
            leaves: Level::new(Vec::new()),
            block: vec![0; allocated(total + leaf::PADDING)].into(),
            used: 0,
        };
        let append =
            |(key, soonest, leaf): Loose<K>| (key, soonest, branch.append(&leaf, size(&leaf)));
        branch.leaves = Level::new(leaves.into_iter().map(append).collect());
        branch
    }

    pub fn len(&self) -> usize {
        self.leaves.len()
    }

    #[inline]
    pub fn heap_bytes(&self) -> usize {
        self.leaves.heap_bytes() + self.block_bytes()
    }

    /// The part of [`Self::heap_bytes`] that [`Self::edit`] can change.
    #[inline]
    pub fn block_bytes(&self) -> usize {
        self.block.len()
    }

    /// A leaf's bytes with those after it, and how many of them its slot has.
    #[inline(always)]
    pub fn bytes_of(&self, index: usize) -> (&[u8], usize) {
        let slot = self.leaves.children[index].bytes();
        (&self.block[slot.start..], slot.len())
    }

    /// Starts loading the place where a leaf would be if all were of one size. That is on or near the
    /// leaf's page, so the CPU looks the page up while the leaf's slot is still on its way.
    #[inline(always)]
    pub fn prefetch_near(&self, index: usize) {
        let likely = (self.used * index) as u32 / self.len().max(1) as u32;
        prefetch(&self.block, likely as usize);
    }

    #[inline(always)]
    pub fn leaf(&self, index: usize) -> Leaf<'_> {
        Leaf::new(self.bytes_of(index).0, self.leaves.keys[index].bits())
    }

    pub fn rows(&self, leaves: Range<usize>) -> Vec<Row> {
        let mut rows = Vec::with_capacity(leaves.len() * (leaf::LEAF_ROWS + 1));
        for leaf in leaves.map(|index| self.leaf(index)) {
            rows.extend((0..leaf.len()).map(|index| leaf.row(index)));
        }
        rows
    }

    /// Copies of some leaves.
    pub fn loose(&self, leaves: Range<usize>) -> impl Iterator<Item = Loose<K>> {
        let Level { keys, soonest, .. } = &self.leaves;
        leaves.map(|index| {
            (
                keys[index],
                soonest[index],
                self.leaf(index).packed().to_vec(),
            )
        })
    }

    #[inline]
    pub fn edit(&mut self, index: usize, edit: &leaf::Edit) {
        let (slot, size) = (self.leaves.children[index].bytes(), edit.size_after());
        if size > slot.len() {
            self.move_to_end(index, with_room(size));
        }
        edit.apply(&mut self.block[self.leaves.children[index].bytes()]);
        if with_room(size) * 5 / 4 < slot.len() {
            self.leaves.children[index].units = (with_room(size) / UNIT) as u16;
            self.compact_if_sparse();
        }
    }

    /// Puts `new` in the place of the leaves in `old`.
    pub fn splice(&mut self, old: Range<usize>, new: Vec<Loose<K>>) {
        let shrinks = new.len() <= old.len();
        old.clone().rev().for_each(|index| self.vacate(index));
        self.reserve(new.iter().map(|leaf| with_room(leaf.2.len())).sum());
        let append = |(key, soonest, leaf): Loose<K>| {
            (key, soonest, self.append(&leaf, with_room(leaf.len())))
        };
        let new = new.into_iter().map(append).collect();
        self.leaves.splice(old, new);
        if shrinks {
            self.compact_if_sparse();
        }
    }

    pub fn defragment(&mut self, mover: &mut impl Defragmenter) {
        self.leaves.defragment(mover);
        mover.move_slice(&mut self.block);
    }

    fn move_to_end(&mut self, index: usize, size: usize) {
        let leaf = self.leaf(index).packed().to_vec();
        self.vacate(index);
        self.reserve(size);
        self.leaves.children[index] = self.append(&leaf, size);
    }

    fn vacate(&mut self, index: usize) {
        let slot = std::mem::take(&mut self.leaves.children[index]).bytes();
        if slot.end == self.used {
            self.used = slot.start;
        }
    }

    /// Room for it has been reserved.
    fn append(&mut self, leaf: &[u8], size: usize) -> Slot {
        let start = self.used;
        self.block[start..][..leaf.len()].copy_from_slice(leaf);
        self.used += size;
        Slot {
            start: (start / UNIT) as u16,
            units: (size / UNIT) as u16,
        }
    }

    fn reserve(&mut self, bytes: usize) {
        if self.used + bytes + leaf::PADDING > self.block.len() {
            self.compact(bytes);
        }
    }

    fn compact_if_sparse(&mut self) {
        if self.block.len() > self.held() * 7 / 4 + leaf::PADDING {
            self.compact(0);
        }
    }

    /// The new block has room for `extra` bytes and an eighth of the present ones, which spreads the
    /// cost of the copy over many writes.
    fn compact(&mut self, extra: usize) {
        let size = allocated(self.held() * 9 / 8 + extra + leaf::PADDING);
        let mut block = Vec::with_capacity(size);
        for slot in &mut self.leaves.children {
            let old = slot.bytes();
            slot.start = (block.len() / UNIT) as u16;
            block.extend_from_slice(&self.block[old]);
        }
        self.used = block.len();
        block.resize(size, 0);
        self.block = block.into();
    }

    /// The bytes in slots.
    fn held(&self) -> usize {
        let units = self
            .leaves
            .children
            .iter()
            .map(|slot| u32::from(slot.units));
        units.sum::<u32>() as usize * UNIT
    }
}

/// The size of slot for a leaf that is being written to.
#[inline]
fn with_room(size: usize) -> usize {
    (size + (size / 6).min(64)).next_multiple_of(UNIT)
}
