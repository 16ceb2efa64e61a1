//! Byte strings that are stored once, counted, and known by small numbers.
//!
//! Until a string is freed, numbers are given out in order from 0. Loading relies on that.

use std::hash::BuildHasher;
use std::ops::ControlFlow;

use foldhash::quality::RandomState;

use crate::heap::{Defragmenter, Sweep, allocated_for, prefetch, resize};
use crate::run::{Row, Run};

const PAGE_SLOTS: usize = 32;
/// Pages sit on shelves so that no array grows with the pool's size but that of the shelves.
const SHELF_PAGES: usize = 256;

#[derive(Clone, Default)]
pub struct Pool {
    shelves: Box<[Box<[Page]>]>,
    /// Keys are 32 bits of a string's hash, then its number.
    index: Run<u64, ()>,
    /// Seeded, since users choose the strings.
    hasher: RandomState,
    /// The head of the list of pages that have room.
    roomy: Option<u32>,
    len: usize,
    heap: usize,
}

/// Strings end to end, which saves a pointer and an allocation for each.
#[derive(Clone, Default)]
struct Page {
    slots: Box<[Slot]>,
    bytes: Box<[u8]>,
    next_roomy: Option<u32>,
}

#[derive(Clone, Copy)]
struct Slot {
    end: u32,
    /// 0 is a free slot. A count that reaches the maximum stays there.
    uses: u32,
}

impl Pool {
    /// Callers keep to these, so that numbers and offsets fit 32 bits.
    pub const MAX_LEN: usize = u32::MAX as usize - PAGE_SLOTS;
    pub const MAX_STRING: usize = u32::MAX as usize / PAGE_SLOTS;

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn heap_bytes(&self) -> usize {
        self.heap + self.index.heap_bytes()
    }

    /// Differs between pools that were made apart.
    pub fn identity(&self) -> u64 {
        self.hasher.hash_one(0u8)
    }

    #[inline]
    pub fn get(&self, id: u32) -> &[u8] {
        let string = self
            .page(id)
            .and_then(|(page, slot)| page.bytes.get(page.span(slot)));
        string.unwrap_or_default()
    }

    /// Starts loading a string's slot, and the place where it would be if all were of one length.
    #[inline]
    pub fn prefetch(&self, id: u32) {
        if let Some((page, slot)) = self.page(id) {
            prefetch(&page.slots, slot * size_of::<Slot>(), 1);
            prefetch(
                &page.bytes,
                (page.bytes.len() * slot / PAGE_SLOTS).saturating_sub(64),
                4,
            );
        }
    }

    /// Every string, in no order.
    pub fn strings(&self) -> impl Iterator<Item = &[u8]> {
        self.index
            .rows_from(0)
            .map(|row| self.get(row.first as u32))
    }

    pub fn find(&self, string: &[u8]) -> Option<u32> {
        let hash = self.key(string, 0);
        let same_hash = self
            .index
            .rows_from(hash.into())
            .map(|row| row.first as u64);
        let mut ids = same_hash
            .take_while(|key| key >> 32 == hash >> 32)
            .map(|key| key as u32);
        ids.find(|&id| self.get(id) == string)
    }

    /// Adds a string that is not in the pool, with one use.
    pub fn add(&mut self, string: &[u8]) -> u32 {
        let first_id = self.roomy.unwrap_or_else(|| self.add_page());
        let (slot, roomy) = self.edit_page(first_id, |page| {
            let slot = page.free_slot().unwrap_or_default();
            page.set(slot, string, 1);
            (
                slot,
                page.free_slot().map_or(page.next_roomy, |_| Some(first_id)),
            )
        });
        let id = first_id + slot as u32;
        self.roomy = roomy;
        self.index.insert(Row::point(self.key(string, id), 0));
        self.len += 1;
        id
    }

    #[inline]
    pub fn retain(&mut self, id: u32) {
        let uses = self.uses(id);
        *uses = uses.saturating_add(1);
    }

    /// Drops one use. If it was the last, shows the string to `freed` and frees it.
    pub fn release(&mut self, id: u32, freed: impl FnOnce(&[u8])) {
        let uses = self.uses(id);
        if *uses > 1 {
            *uses -= u32::from(*uses < u32::MAX);
            return;
        }
        freed(self.get(id));
        self.index
            .update(self.key(self.get(id), id).into(), |_| None);
        self.len -= 1;
        let (roomy, slot) = (self.roomy, position(id).2);
        self.roomy = self.edit_page(id, |page| {
            let was_full = page.free_slot().is_none();
            page.set(slot, &[], 0);
            if was_full {
                page.next_roomy = roomy;
            }
            if was_full {
                Some(id - slot as u32)
            } else {
                roomy
            }
        });
    }

    pub fn defragment(&mut self, sweep: &mut Sweep<impl Defragmenter>) -> ControlFlow<u64> {
        sweep.step(|mover| mover.move_slice(&mut self.shelves))?;
        for shelf in &mut self.shelves {
            sweep.step(|mover| {
                mover.move_slice(shelf);
                for page in shelf {
                    mover.move_slice(&mut page.slots);
                    mover.move_slice(&mut page.bytes);
                }
            })?;
        }
        self.index.defragment(sweep)
    }

    fn key(&self, string: &[u8], id: u32) -> u64 {
        self.hasher.hash_one(string) << 32 | u64::from(id)
    }

    #[inline]
    fn page(&self, id: u32) -> Option<(&Page, usize)> {
        let (shelf, page, slot) = position(id);
        Some((self.shelves.get(shelf)?.get(page)?, slot))
    }

    #[inline]
    fn uses(&mut self, id: u32) -> &mut u32 {
        let (shelf, page, slot) = position(id);
        &mut self.shelves[shelf][page].slots[slot].uses
    }

    fn edit_page<R>(&mut self, id: u32, edit: impl FnOnce(&mut Page) -> R) -> R {
        let (shelf, page, _) = position(id);
        let page = &mut self.shelves[shelf][page];
        self.heap -= page.heap_bytes();
        let result = edit(page);
        self.heap += page.heap_bytes();
        result
    }

    /// Every page is full. Returns the new one's first number.
    fn add_page(&mut self) -> u32 {
        let id = self.len as u32;
        let (shelf, _, _) = position(id);
        if shelf == self.shelves.len() {
            push(&mut self.shelves, &mut self.heap);
        }
        push(&mut self.shelves[shelf], &mut self.heap);
        id
    }
}

fn push<T: Default>(block: &mut Box<[T]>, heap: &mut usize) {
    *heap -= allocated_for(&**block);
    resize(block, 1, |items| items.push(T::default()));
    *heap += allocated_for(&**block);
}

/// Shelf, page and slot.
#[inline]
fn position(id: u32) -> (usize, usize, usize) {
    let page = id as usize / PAGE_SLOTS;
    (
        page / SHELF_PAGES,
        page % SHELF_PAGES,
        id as usize % PAGE_SLOTS,
    )
}

impl Page {
    fn heap_bytes(&self) -> usize {
        allocated_for(&*self.slots) + allocated_for(&*self.bytes)
    }

    #[inline]
    fn span(&self, slot: usize) -> std::ops::Range<usize> {
        let end = |slot| self.slots.get(slot).map(|slot: &Slot| slot.end as usize);
        let start = end(slot.wrapping_sub(1)).unwrap_or(0);
        start..end(slot).unwrap_or(start)
    }

    fn free_slot(&self) -> Option<usize> {
        let free = self.slots.iter().position(|slot| slot.uses == 0);
        Some(free.unwrap_or(self.slots.len())).filter(|&slot| slot < PAGE_SLOTS)
    }

    /// `slot` is at most one past the last.
    fn set(&mut self, slot: usize, string: &[u8], uses: u32) {
        let old = self.span(slot);
        resize(&mut self.bytes, string.len(), |bytes| {
            bytes.splice(old.clone(), string.iter().copied());
        });
        let room = usize::from(slot == self.slots.len());
        resize(&mut self.slots, room, |slots| {
            slots.resize(
                slots.len() + room,
                Slot {
                    end: old.end as u32,
                    uses,
                },
            );
            slots[slot].uses = uses;
            for later in &mut slots[slot..] {
                later.end = later.end - old.len() as u32 + string.len() as u32;
            }
            while slots.pop_if(|slot| slot.uses == 0).is_some() {}
        });
    }
}
