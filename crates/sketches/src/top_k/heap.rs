//! The listed items: RedisBloom's heap, entry for entry, with an index so that none is searched for.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use bloomrange_base::{Defragmenter, NoMemory, zeroed};
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::grid::fingerprint;
use crate::stored::try_copy;

/// A count, and then the number of its member from 1. A vacant entry is zeros.
type Entry = [u32; 2];

/// Stays in its place while its entry moves through the heap.
#[derive(Clone)]
pub struct Member {
    pub item: Box<[u8]>,
    pub fingerprint: u32,
    position: u32,
}

pub struct Heap {
    entries: Box<[Entry]>,
    members: Vec<Member>,
    /// Places in `members`. Its hash has a secret seed, and has no say in any result.
    index: HashTable<u32>,
    hasher: RandomState,
    item_bytes: u64,
}

impl Heap {
    /// What `k` entries take once they are filled, without their items.
    pub fn bytes(k: u32) -> u64 {
        const INDEX_BYTES: usize = 12;
        u64::from(k) * (size_of::<Entry>() + size_of::<Member>() + INDEX_BYTES) as u64
    }

    pub fn new(k: u32) -> Result<Self, NoMemory> {
        Ok(Self {
            entries: zeroed(k.into())?,
            members: Vec::new(),
            index: HashTable::new(),
            hasher: RandomState::default(),
            item_bytes: 0,
        })
    }

    pub fn k(&self) -> u32 {
        self.entries.len() as u32
    }

    /// The count that an item must reach to be listed.
    #[inline(always)]
    pub fn root_count(&self) -> u32 {
        self.entries[0][0]
    }

    #[inline(always)]
    pub fn find(&self, item: &[u8]) -> Option<&Member> {
        let member = |&place: &u32| &self.members[place as usize];
        let is_it = |place: &u32| *member(place).item == *item;
        (self.index.find(self.hasher.hash_one(item), is_it)).map(member)
    }

    /// Gives the item this count, in the root's place if it is new. Returns the item that it expels.
    #[inline(always)]
    pub fn offer(&mut self, item: &[u8], count: u32) -> Option<Box<[u8]>> {
        let (position, expelled) = match self.find(item) {
            Some(member) => (member.position as usize, None),
            None => (0, self.put(0, item.into(), fingerprint(item), true)),
        };
        self.entries[position][0] = count;
        self.sink(position);
        expelled
    }

    /// Fills a vacant entry as it was stored.
    pub fn restore(&mut self, position: usize, item: Box<[u8]>, stored_print: u32, count: u32) {
        // RedisBloom saves an item only up to its first zero byte. That stump is not the item
        // that was counted: it stays listed, but nothing matches it.
        let is_whole = fingerprint(&item) == stored_print;
        if count > 0 && !(is_whole && self.find(&item).is_some()) {
            self.put(position, item, stored_print, is_whole);
            self.entries[position][0] = count;
        }
    }

    /// Makes this the member of an entry, and returns the item that was there.
    fn put(
        &mut self,
        position: usize,
        item: Box<[u8]>,
        fingerprint: u32,
        is_indexed: bool,
    ) -> Option<Box<[u8]>> {
        let hash = self.hasher.hash_one(&*item);
        self.item_bytes += item.len() as u64;
        let member = Member {
            item,
            fingerprint,
            position: position as u32,
        };
        let expelled = match self.entries[position][1].checked_sub(1) {
            Some(place) => {
                let old = std::mem::replace(&mut self.members[place as usize], member).item;
                self.item_bytes -= old.len() as u64;
                let old_hash = self.hasher.hash_one(&*old);
                if let Ok(indexed) = self.index.find_entry(old_hash, |&other| other == place) {
                    indexed.remove();
                }
                Some(old)
            }
            None => {
                let (length, k) = (self.members.len(), self.entries.len());
                if length == self.members.capacity() {
                    self.members.reserve_exact(length.max(4).min(k - length));
                }
                self.members.push(member);
                self.entries[position][1] = self.members.len() as u32;
                None
            }
        };
        if is_indexed {
            let rehash = |&place: &u32| self.hasher.hash_one(&*self.members[place as usize].item);
            (self.index).insert_unique(hash, self.entries[position][1] - 1, rehash);
        }
        expelled
    }

    /// An entry passes an equal child at the first step only, as in RedisBloom.
    #[inline(always)]
    fn sink(&mut self, start: usize) {
        let (entry, mut position) = (self.entries[start], start);
        while let Some(left) = self.entries.get(2 * position + 1) {
            let right = self.entries.get(2 * position + 2).unwrap_or(left);
            let child = 2 * position + 1 + usize::from(right[0] < left[0]);
            let count = left[0].min(right[0]);
            if count > entry[0] || (count == entry[0] && position != start) {
                break;
            }
            self.place(position, self.entries[child]);
            position = child;
        }
        if position != start {
            self.place(position, entry);
        }
    }

    #[inline(always)]
    fn place(&mut self, position: usize, entry: Entry) {
        self.entries[position] = entry;
        if let Some(place) = entry[1].checked_sub(1) {
            self.members[place as usize].position = position as u32;
        }
    }

    /// Each entry's member and count, in heap order.
    pub fn entries(&self) -> impl Iterator<Item = Option<(&Member, u32)>> {
        (self.entries.iter())
            .map(|&[count, member]| Some((&self.members[member.checked_sub(1)? as usize], count)))
    }

    /// Greatest count first, and ties in heap order.
    pub fn ranked(&self) -> impl ExactSizeIterator<Item = (&[u8], u32)> {
        let mut order: Vec<u64> = (self.members.iter())
            .map(|member| member.position)
            .map(|at| u64::from(self.entries[at as usize][0]) << 32 | u64::from(!at))
            .collect();
        order.sort_unstable_by_key(|&key| Reverse(key));
        order.into_iter().map(|key| {
            let [count, member] = self.entries[!(key as u32) as usize];
            (&*self.members[member as usize - 1].item, count)
        })
    }

    /// Counts every entry as filled, as that is what was admitted.
    pub fn memory(&self) -> u64 {
        Self::bytes(self.k()) + self.item_bytes
    }

    pub fn try_clone(&self) -> Option<Self> {
        Some(Self {
            entries: try_copy(&self.entries)?,
            members: self.members.clone(),
            index: self.index.clone(),
            hasher: self.hasher.clone(),
            item_bytes: self.item_bytes,
        })
    }

    pub fn defragment(&mut self, cursor: u64, defragmenter: &mut impl Defragmenter) -> Option<u64> {
        if cursor == 0 {
            defragmenter.move_slice(&mut self.entries);
        }
        for (place, member) in self.members.iter_mut().enumerate().skip(cursor as usize) {
            defragmenter.move_slice(&mut member.item);
            if place % 64 == 63 && defragmenter.out_of_time() {
                return Some(place as u64 + 1);
            }
        }
        None
    }
}
