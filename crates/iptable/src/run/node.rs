//! The nodes of a run's B+ tree, and how writes keep them balanced.
//!
//! A node's key, which its parent holds, is always the start of its first row. Methods that
//! allocate or free keep `heap`, the run's total of heap bytes, up to date.

use std::ops::ControlFlow;

use super::leaf::Leaf;
use super::search::floor_index;
use super::{Key, LEAF_ROWS, Row, Summary};
use crate::heap::{Defragmenter, Sweep, allocated_for, prefetch, resize};

/// The most that [`floor_index`] searches.
const FANOUT: usize = 128;

#[derive(Clone)]
pub struct Node<K, S> {
    pub summary: S,
    pub body: Body<K, S>,
}

#[derive(Clone)]
pub enum Body<K, S> {
    Leaf(Leaf),
    Branch(Box<Branch<K, S>>),
}

/// Never empty.
#[derive(Clone)]
pub struct Branch<K, S> {
    pub keys: Box<[K]>,
    pub children: Box<[Node<K, S>]>,
}

impl<K: Key, S: Summary> Node<K, S> {
    pub fn leaf(rows: &[Row]) -> Self {
        let summary = rows.iter().map(S::of).fold(S::EMPTY, S::join);
        Self {
            summary,
            body: Body::Leaf(Leaf::pack(rows)),
        }
    }

    pub fn branch(keys: Box<[K]>, children: Box<[Self]>) -> Self {
        let branch = Box::new(Branch { keys, children });
        Self {
            summary: branch.summarize(),
            body: Body::Branch(branch),
        }
    }

    /// Rows or children.
    pub fn len(&self) -> usize {
        match &self.body {
            Body::Leaf(leaf) => leaf.len(),
            Body::Branch(branch) => branch.children.len(),
        }
    }

    pub fn capacity(&self) -> usize {
        match self.body {
            Body::Leaf(_) => LEAF_ROWS,
            Body::Branch(_) => FANOUT,
        }
    }

    /// Without its children's.
    pub fn own_heap(&self) -> usize {
        match &self.body {
            Body::Leaf(leaf) => allocated_for(&*leaf.bytes),
            Body::Branch(branch) => allocated_for(&**branch) + branch.slices_heap(),
        }
    }

    /// See [`super::Run::update`]. Returns this node's new key.
    pub fn update(
        &mut self,
        base: K,
        first: K,
        heap: &mut usize,
        change: impl FnOnce(Option<Row>) -> Option<Row>,
    ) -> K {
        match &mut self.body {
            Body::Leaf(leaf) => {
                leaf.prefetch();
                let floor = leaf.floor(base.bits(), first.bits());
                let old = floor.map(|index| leaf.row(base.bits(), index));
                let old = old.filter(|row| row.first == first.bits());
                let new = change(old);
                if old == new {
                    return base;
                }
                let index = floor.map_or(0, |index| index + usize::from(old.is_none()));
                *heap -= allocated_for(&*leaf.bytes);
                let base = leaf.splice(base.bits(), index, old.is_some(), new);
                *heap += allocated_for(&*leaf.bytes);
                let [old, new] = [old, new].map(|row| row.as_ref().map_or(S::EMPTY, S::of));
                self.summary = self
                    .summary
                    .swap(old, new)
                    .unwrap_or_else(|| S::of_leaf(leaf));
                K::from_bits(base)
            }
            Body::Branch(branch) => {
                let index = branch.child_for(first);
                let (key, child) = (&mut branch.keys[index], &mut branch.children[index]);
                let (old, old_len) = (child.summary, child.len());
                *key = child.update(*key, first, heap, change);
                let summary = self.summary.swap(old, child.summary);
                if child.len() > child.capacity() {
                    branch.split_child(index, heap);
                } else if child.len() < old_len.min(child.capacity() / 4) {
                    branch.merge_child(index, heap);
                }
                self.summary = summary.unwrap_or_else(|| branch.summarize());
                branch.keys[0]
            }
        }
    }

    /// Adds a leaf after all the others under this branch. A leaf hands it back.
    pub fn append(&mut self, key: K, leaf: Self, heap: &mut usize) -> Option<Self> {
        let Body::Branch(branch) = &mut self.body else {
            return Some(leaf);
        };
        self.summary = self.summary.join(leaf.summary);
        let last = branch.children.len() - 1;
        let child = &mut branch.children[last];
        match child.append(key, leaf, heap) {
            Some(leaf) => branch.insert(last + 1, key, leaf, heap),
            None if child.len() > child.capacity() => branch.split_child(last, heap),
            None => {}
        }
        None
    }

    /// Keeps the lower half, and returns the upper with its key.
    pub fn split(&mut self, base: K, heap: &mut usize) -> (K, Self) {
        *heap -= self.own_heap();
        let half = self.len() / 2;
        let (key, upper) = match &mut self.body {
            Body::Leaf(leaf) => {
                let rows: Vec<Row> = leaf.rows(base.bits()).collect();
                *self = Self::leaf(&rows[..half]);
                (K::from_bits(rows[half].first), Self::leaf(&rows[half..]))
            }
            Body::Branch(branch) => {
                let keys = resize(&mut branch.keys, 0, |keys| keys.split_off(half));
                let children = resize(&mut branch.children, 0, |nodes| nodes.split_off(half));
                self.summary = branch.summarize();
                (keys[0], Self::branch(keys.into(), children.into()))
            }
        };
        *heap += self.own_heap() + upper.own_heap();
        (key, upper)
    }

    /// Takes in the next node of the same level, and returns the key of the two together.
    fn absorb(&mut self, base: K, (next_key, next): (K, Self), heap: &mut usize) -> K {
        *heap -= self.own_heap() + next.own_heap();
        let key = if self.len() == 0 { next_key } else { base };
        self.summary = self.summary.join(next.summary);
        match (&mut self.body, next.body) {
            (Body::Leaf(leaf), Body::Leaf(next)) => {
                let rows = leaf.rows(base.bits()).chain(next.rows(next_key.bits()));
                *leaf = Leaf::pack(&rows.collect::<Vec<_>>());
            }
            (Body::Branch(branch), Body::Branch(next)) => {
                let Branch { keys, children } = *next;
                resize(&mut branch.keys, keys.len(), |all| all.extend(keys));
                resize(&mut branch.children, children.len(), |all| {
                    all.extend(children)
                });
            }
            _ => unreachable!("every leaf of a B+ tree is at one depth"),
        }
        *heap += self.own_heap();
        key
    }

    pub fn defragment(&mut self, sweep: &mut Sweep<impl Defragmenter>) -> ControlFlow<u64> {
        let branch = match &mut self.body {
            Body::Leaf(leaf) => return sweep.step(|mover| mover.move_slice(&mut leaf.bytes)),
            Body::Branch(branch) => branch,
        };
        sweep.step(|mover| {
            mover.move_box(branch);
            mover.move_slice(&mut branch.keys);
            mover.move_slice(&mut branch.children);
            for child in &mut branch.children {
                if let Body::Leaf(leaf) = &mut child.body {
                    mover.move_slice(&mut leaf.bytes);
                }
            }
        })?;
        let children = branch.children.iter_mut();
        let mut branches = children.take_while(|child| matches!(child.body, Body::Branch(_)));
        branches.try_for_each(|child| child.defragment(sweep))
    }
}

impl<K: Key, S: Summary> Branch<K, S> {
    /// The last child that starts at or before `key`, or else the first.
    #[inline(always)]
    pub fn child_for(&self, key: K) -> usize {
        floor_index(&self.keys, key, |low| {
            prefetch(&self.children, low * size_of::<Node<K, S>>(), 8)
        })
    }

    fn summarize(&self) -> S {
        self.children
            .iter()
            .map(|child| child.summary)
            .fold(S::EMPTY, S::join)
    }

    fn slices_heap(&self) -> usize {
        allocated_for(&*self.keys) + allocated_for(&*self.children)
    }

    fn insert(&mut self, index: usize, key: K, child: Node<K, S>, heap: &mut usize) {
        *heap -= self.slices_heap();
        resize(&mut self.keys, 1, |keys| keys.insert(index, key));
        resize(&mut self.children, 1, |children| {
            children.insert(index, child)
        });
        *heap += self.slices_heap();
    }

    pub fn remove(&mut self, index: usize, heap: &mut usize) -> (K, Node<K, S>) {
        *heap -= self.slices_heap();
        let key = resize(&mut self.keys, 0, |keys| keys.remove(index));
        let child = resize(&mut self.children, 0, |children| children.remove(index));
        *heap += self.slices_heap();
        (key, child)
    }

    fn split_child(&mut self, index: usize, heap: &mut usize) {
        let (key, upper) = self.children[index].split(self.keys[index], heap);
        self.insert(index + 1, key, upper, heap);
    }

    /// A branch has at least two children, so the child has a neighbour.
    fn merge_child(&mut self, index: usize, heap: &mut usize) {
        let lower = index.saturating_sub(1);
        let upper = self.remove(lower + 1, heap);
        let child = &mut self.children[lower];
        self.keys[lower] = child.absorb(self.keys[lower], upper, heap);
        if child.len() > child.capacity() {
            self.split_child(lower, heap);
        }
    }
}
