//! A run: sorted, disjoint intervals in a B+ tree of packed leaves.
//!
//! It holds each layer of ranges, the count of expiry times, and the hash index of a pool. No
//! write touches more than a few small nodes, so nothing ever rehashes or shifts a large array.

mod bits;
mod leaf;
mod node;
mod search;
mod summary;

use std::ops::ControlFlow;

use crate::heap::{Defragmenter, Sweep, allocated_for};
use leaf::Leaf;
use node::{Body, Node};
pub use summary::{Soonest, Summary, Total};

/// The expiry of what does not expire.
pub const NEVER: u64 = u64::MAX;

/// How many lookups are made side by side.
pub const GROUP: usize = 16;

const LEAF_ROWS: usize = 64;

/// Both ends are included.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(Rust, packed(8))]
pub struct Row {
    pub first: u128,
    pub last: u128,
    pub value: u64,
    pub expiry: u64,
}

impl Row {
    pub fn point(key: u64, value: u64) -> Self {
        Self {
            first: key.into(),
            last: key.into(),
            value,
            expiry: NEVER,
        }
    }

    fn touches(&self, next: Option<u128>) -> bool {
        next.is_some_and(|next| next - 1 == self.last)
    }
}

/// How branches store the starts of rows. Every bound in a run must fit its key type.
pub trait Key: Copy + Ord {
    /// Covers any leaf's shift.
    const SHIFT_MASK: u8 = 127;

    fn from_bits(bits: u128) -> Self;
    fn bits(self) -> u128;
}

impl Key for u32 {
    const SHIFT_MASK: u8 = 63;

    fn from_bits(bits: u128) -> Self {
        bits as Self
    }

    fn bits(self) -> u128 {
        self.into()
    }
}

impl Key for u64 {
    fn from_bits(bits: u128) -> Self {
        bits as Self
    }

    fn bits(self) -> u128 {
        self.into()
    }
}

/// A `u128` with the 8-byte alignment that the server's allocator gives.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(Rust, packed(8))]
pub struct Wide(u128);

impl Key for Wide {
    fn from_bits(bits: u128) -> Self {
        Self(bits)
    }

    fn bits(self) -> u128 {
        self.0
    }
}

#[derive(Clone)]
pub struct Run<K, S> {
    base: K,
    root: Node<K, S>,
    heap: usize,
}

impl<K: Key, S: Summary> Default for Run<K, S> {
    fn default() -> Self {
        Self {
            base: K::from_bits(0),
            root: Node::leaf(&[]),
            heap: 0,
        }
    }
}

impl<K: Key, S: Summary> Run<K, S> {
    pub fn is_empty(&self) -> bool {
        self.root.len() == 0
    }

    /// The start of the first row.
    pub fn lowest(&self) -> Option<K> {
        (!self.is_empty()).then_some(self.base)
    }

    pub fn summary(&self) -> S {
        self.root.summary
    }

    pub fn heap_bytes(&self) -> usize {
        self.heap
    }

    /// The row that holds `key`.
    #[inline(always)]
    pub fn find(&self, key: u128) -> Option<Row> {
        let Place { leaf, base, .. } = self.place(key);
        leaf.floor_row(K::from_bits(base), K::from_bits(key))
            .filter(|row| key <= row.last)
    }

    /// [`Self::find`] for up to [`GROUP`] keys. They go down the tree a level at a time, so that
    /// their searches and cache misses overlap. `found` gets each key's index, and its row.
    #[inline(always)]
    pub fn find_each(&self, keys: &[K], mut found: impl FnMut(usize, Row)) {
        let mut places = [(&self.root, self.base); GROUP];
        while let Body::Branch(_) = places[0].0.body
            && !keys.is_empty()
        {
            for (place, &key) in places.iter_mut().zip(keys) {
                if let Body::Branch(branch) = &place.0.body {
                    let index = branch.child_for(key);
                    *place = (&branch.children[index], branch.keys[index]);
                }
            }
        }
        for (node, _) in places.iter().take(keys.len()) {
            if let Body::Leaf(leaf) = &node.body {
                leaf.prefetch();
            }
        }
        for (index, (&(node, base), &key)) in places.iter().zip(keys).enumerate() {
            if let Body::Leaf(leaf) = &node.body
                && let Some(row) = leaf
                    .floor_row(base, key)
                    .filter(|row| key.bits() <= row.last)
            {
                found(index, row);
            }
        }
    }

    /// The rows that end at or after `key`, in order.
    #[inline]
    pub fn rows_from(&self, key: u128) -> Rows<'_, K, S> {
        let place = self.place(key);
        let Place { leaf, base, .. } = place;
        let past = |index| index + usize::from(leaf.row(base, index).last < key);
        Rows {
            run: self,
            place,
            index: leaf.floor(base, key).map_or(0, past),
        }
    }

    /// Gives `change` the row that starts at `first`, if any, and stores what it returns, which
    /// must start there too, overlap no other row, and end where the old one did.
    pub fn update(&mut self, first: u128, change: impl FnOnce(Option<Row>) -> Option<Row>) {
        self.base = self
            .root
            .update(self.base, K::from_bits(first), &mut self.heap, change);
        self.balance_root();
    }

    pub fn insert(&mut self, row: Row) {
        self.update(row.first, |_| Some(row));
    }

    /// Adds sorted rows that lie after every present one, a leaf at a time.
    pub fn extend(&mut self, rows: &[Row]) {
        for rows in rows.chunks(LEAF_ROWS) {
            if rows.len() < LEAF_ROWS / 4 {
                rows.iter().for_each(|&row| self.insert(row));
                continue;
            }
            let (key, leaf) = (K::from_bits(rows[0].first), Node::leaf(rows));
            self.heap += leaf.own_heap();
            if self.is_empty() {
                (self.base, self.root) = (key, leaf);
            } else if let Some(leaf) = self.root.append(key, leaf, &mut self.heap) {
                self.add_level(key, leaf);
            }
            self.balance_root();
        }
    }

    pub fn defragment(&mut self, sweep: &mut Sweep<impl Defragmenter>) -> ControlFlow<u64> {
        self.root.defragment(sweep)
    }

    #[inline(always)]
    fn place(&self, key: u128) -> Place<'_> {
        let (mut node, mut base, mut next) = (&self.root, self.base, None);
        loop {
            match &node.body {
                Body::Leaf(leaf) => {
                    leaf.prefetch();
                    return Place {
                        leaf,
                        base: base.bits(),
                        next: next.map(K::bits),
                    };
                }
                Body::Branch(branch) => {
                    let index = branch.child_for(K::from_bits(key));
                    next = branch.keys.get(index + 1).copied().or(next);
                    (node, base) = (&branch.children[index], branch.keys[index]);
                }
            }
        }
    }

    fn balance_root(&mut self) {
        if self.root.len() > self.root.capacity() {
            let (key, upper) = self.root.split(self.base, &mut self.heap);
            self.add_level(key, upper);
        } else if let Body::Branch(branch) = &mut self.root.body
            && branch.children.len() == 1
        {
            let (_, only) = branch.remove(0, &mut self.heap);
            self.heap -= allocated_for(&**branch);
            self.root = only;
        }
    }

    fn add_level(&mut self, key: K, upper: Node<K, S>) {
        let lower = std::mem::replace(&mut self.root, Node::leaf(&[]));
        self.root = Node::branch([self.base, key].into(), [lower, upper].into());
        self.heap += self.root.own_heap();
    }
}

impl<K: Key> Run<K, Soonest> {
    /// The first row that has expired by `now`.
    pub fn first_expired(&self, now: u64) -> Option<Row> {
        let (mut node, mut base) = (&self.root, self.base);
        while node.summary.0 <= now {
            match &node.body {
                Body::Leaf(leaf) => {
                    let index = (0..leaf.len()).find(|&index| leaf.expiry(index) <= now)?;
                    return Some(leaf.row(base.bits(), index));
                }
                Body::Branch(branch) => {
                    let mut children = branch.children.iter().zip(branch.keys.iter().copied());
                    (node, base) = children.find(|(child, _)| child.summary.0 <= now)?;
                }
            }
        }
        None
    }
}

impl<K: Key> Run<K, Total> {
    /// The sum of the values of the rows that start at or before `key`.
    pub fn total_through(&self, key: K) -> u64 {
        let (mut node, mut base, mut total) = (&self.root, self.base, 0);
        loop {
            match &node.body {
                Body::Leaf(leaf) => {
                    let count = leaf
                        .floor(base.bits(), key.bits())
                        .map_or(0, |index| index + 1);
                    return total + (0..count).map(|index| leaf.value(index)).sum::<u64>();
                }
                Body::Branch(branch) => {
                    let index = branch.child_for(key);
                    total += branch.children[..index]
                        .iter()
                        .map(|child| child.summary.0)
                        .sum::<u64>();
                    (node, base) = (&branch.children[index], branch.keys[index]);
                }
            }
        }
    }
}

/// A leaf, its key, and the key of the leaf after it.
#[derive(Clone, Copy)]
#[repr(Rust, packed(8))]
struct Place<'a> {
    leaf: &'a Leaf,
    base: u128,
    next: Option<u128>,
}

pub struct Rows<'a, K, S> {
    run: &'a Run<K, S>,
    place: Place<'a>,
    index: usize,
}

impl<K: Key, S: Summary> Iterator for Rows<'_, K, S> {
    type Item = Row;

    #[inline]
    fn next(&mut self) -> Option<Row> {
        if self.index == self.place.leaf.len() {
            (self.place, self.index) = (self.run.place(self.place.next?), 0);
        }
        self.index += 1;
        Some(self.place.leaf.row(self.place.base, self.index - 1))
    }
}
