//! Up to 32 strings in one block, which saves a pointer and an allocation for each.
//!
//! The block has a slot for each string, then the strings end to end, then padding. So a lookup finds
//! the slot and the string on one page of memory as a rule.

use std::hint::select_unpredictable;
use std::ops::Range;

use bloomrange_base::{Defragmenter, prefetch};

use crate::heap::{allocated_for, prefetch_items, resize};

pub const PAGE_SLOTS: usize = 32;
/// So that a vector can be loaded from anywhere in a string.
const PADDING: usize = 16;

/// Two little-endian numbers: where the string ends, counted from the first string, and its uses.
/// A free slot has no uses and an empty string.
type Slot = [[u8; 4]; 2];
const END: usize = 0;
const USES: usize = 1;

#[derive(Clone, Default)]
pub struct Page {
    block: Box<[u8]>,
    /// The pool's list of pages that have room goes on with this one.
    pub next_roomy: u32,
    /// The last slot is never free.
    slots: u8,
}

impl Page {
    pub fn heap_bytes(&self) -> usize {
        allocated_for(&*self.block)
    }

    pub fn defragment(&mut self, mover: &mut impl Defragmenter) {
        mover.move_slice(&mut self.block);
    }

    /// Empty for a free slot.
    #[inline]
    pub fn get(&self, slot: usize) -> &[u8] {
        match slot < self.slots.into() {
            true => &self.block[self.span(slot)],
            false => &[],
        }
    }

    /// A string, and all that follows it.
    #[inline(always)]
    pub fn padded(&self, slot: usize) -> &[u8] {
        &self.block[self.start(slot)..]
    }

    #[inline(always)]
    pub fn prefetch_slot(&self, slot: usize) {
        prefetch(&self.block, slot.saturating_sub(1) * size_of::<Slot>());
    }

    #[inline(always)]
    pub fn prefetch(&self, slot: usize) {
        if slot < self.slots.into() {
            prefetch_items(&self.block, self.start(slot), 64);
        }
    }

    #[inline(always)]
    pub fn prefetch_likely(&self, slot: usize) {
        let strings = self.block.len() - self.first_string();
        let likely = self.first_string() + strings * slot / PAGE_SLOTS;
        prefetch_items(&self.block, likely.saturating_sub(64), 192);
    }

    /// The strings in use, each with its slot.
    #[inline]
    pub fn strings(&self) -> impl Iterator<Item = (u32, &[u8])> {
        let (slots, strings) = self.block.split_at(self.first_string());
        let (slots, mut end): (&[Slot], _) = (slots.as_chunks().0.as_chunks().0, 0);
        (0..).zip(slots).filter_map(move |(number, slot)| {
            let start = std::mem::replace(&mut end, u32::from_le_bytes(slot[END]) as usize);
            (slot[USES] != [0; 4]).then(|| (number, &strings[start..end]))
        })
    }

    pub fn free_slot(&self) -> Option<usize> {
        (0..PAGE_SLOTS).find(|&slot| slot >= self.slots.into() || self.uses(slot) == 0)
    }

    #[inline]
    pub fn uses(&self, slot: usize) -> u32 {
        self.read(slot, USES)
    }

    #[inline]
    pub fn set_uses(&mut self, slot: usize, uses: u32) {
        self.write(slot, USES, uses);
    }

    /// `slot` is at most one past the last.
    pub fn set(&mut self, slot: usize, string: &[u8], uses: u32) {
        let is_new = slot == self.slots.into();
        let padding = if self.slots == 0 { PADDING } else { 0 };
        let (old, table) = (self.start(slot), self.first_string());
        let old = if is_new { old..old } else { self.span(slot) };
        let new_slot = [(old.end - table) as u32, 0].map(u32::to_le_bytes);
        let new_slot = if is_new { new_slot.as_flattened() } else { &[] };
        resize(
            &mut self.block,
            padding + string.len() + new_slot.len(),
            |block| {
                block.resize(block.len() + padding, 0);
                block.splice(old.clone(), string.iter().copied());
                block.splice(table..table, new_slot.iter().copied());
            },
        );
        self.slots += u8::from(is_new);
        self.set_uses(slot, uses);
        for later in slot..self.slots.into() {
            self.write(
                later,
                END,
                self.read(later, END) - old.len() as u32 + string.len() as u32,
            );
        }
        if uses == 0 {
            self.drop_free_slots_at_end();
        }
    }

    fn drop_free_slots_at_end(&mut self) {
        let old_table = self.first_string();
        let last_used = (0..self.slots).rfind(|&slot| self.uses(slot.into()) > 0);
        self.slots = last_used.map_or(0, |slot| slot + 1);
        let gone = match self.slots {
            0 => 0..self.block.len(),
            _ => self.first_string()..old_table,
        };
        resize(&mut self.block, 0, |block| drop(block.drain(gone)));
    }

    #[inline(always)]
    fn first_string(&self) -> usize {
        usize::from(self.slots) * size_of::<Slot>()
    }

    #[inline(always)]
    fn start(&self, slot: usize) -> usize {
        if self.slots == 0 {
            return 0;
        }
        let before = self.read(slot.saturating_sub(1), END) as usize;
        self.first_string() + select_unpredictable(slot == 0, 0, before)
    }

    #[inline]
    fn span(&self, slot: usize) -> Range<usize> {
        self.start(slot)..self.first_string() + self.read(slot, END) as usize
    }

    #[inline(always)]
    fn read(&self, slot: usize, number: usize) -> u32 {
        u32::from_le_bytes(self.block.as_chunks().0[2 * slot + number])
    }

    #[inline(always)]
    fn write(&mut self, slot: usize, number: usize, value: u32) {
        self.block.as_chunks_mut().0[2 * slot + number] = value.to_le_bytes();
    }
}
