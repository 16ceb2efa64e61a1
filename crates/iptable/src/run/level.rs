//! A node above the leaves: its children, and for each the start of its first row and its earliest
//! expiry. The three are separate arrays, so that a lookup reads no expiries.

use std::ops::Range;

use bloomrange_base::Defragmenter;

use super::guide::Guide;
use super::key::Key;
use super::row::NEVER;
use crate::heap::{allocated_for, resize};

#[derive(Clone)]
pub struct Level<K, T, G> {
    pub keys: Box<[K]>,
    pub children: Box<[T]>,
    pub soonest: Box<[u64]>,
    pub guide: G,
}

/// A child with its key and its earliest expiry.
pub type Child<K, T> = (K, u64, T);

impl<K: Key, T, G: Guide<K>> Level<K, T, G> {
    pub fn new(children: Vec<Child<K, T>>) -> Self {
        let mut level = Self {
            keys: Box::default(),
            children: Box::default(),
            soonest: Box::default(),
            guide: G::new(&[]),
        };
        level.splice(0..0, children);
        level
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// The last child that starts at or before `key`, or else the first.
    #[inline(always)]
    pub fn child_for(&self, key: K) -> usize {
        self.guide.floor(&self.keys, key)
    }

    pub fn earliest(&self) -> u64 {
        self.soonest.iter().copied().min().unwrap_or(NEVER)
    }

    pub fn set_key(&mut self, index: usize, key: K) {
        if std::mem::replace(&mut self.keys[index], key) != key {
            self.guide.key_changed(&self.keys);
        }
    }

    /// Puts `new` in the place of the children in `old`, and drops those.
    pub fn splice(&mut self, old: Range<usize>, new: Vec<Child<K, T>>) {
        let (room, same_len) = (new.len().saturating_sub(old.len()), new.len() == old.len());
        resize(&mut self.keys, room, |keys| {
            keys.splice(old.clone(), new.iter().map(|child| child.0));
        });
        resize(&mut self.soonest, room, |soonest| {
            soonest.splice(old.clone(), new.iter().map(|child| child.1));
        });
        resize(&mut self.children, room, |children| {
            children.splice(old, new.into_iter().map(|child| child.2));
        });
        if same_len {
            self.guide.key_changed(&self.keys);
        } else {
            self.guide = G::new(&self.keys);
        }
    }

    /// Without what its children hold.
    pub fn heap_bytes(&self) -> usize {
        allocated_for(&*self.keys)
            + allocated_for(&*self.children)
            + allocated_for(&*self.soonest)
            + self.guide.heap_bytes()
    }

    /// Without what its children hold.
    pub fn defragment(&mut self, mover: &mut impl Defragmenter) {
        mover.move_slice(&mut self.keys);
        mover.move_slice(&mut self.children);
        mover.move_slice(&mut self.soonest);
        self.guide.defragment(mover);
    }
}
