//! Byte strings that are stored once, counted, and known by small numbers.
//!
//! Until a string is freed, numbers are given out in order from 0. Loading relies on that.

mod page;

use std::hash::BuildHasher;
use std::ops::ControlFlow;

use bloomrange_base::Defragmenter;
use foldhash::quality::RandomState;

use crate::heap::{Sweep, allocated_for, resize};
use crate::run::{Row, Run};
use page::{PAGE_SLOTS, Page};

/// Ends the list of pages that have room. No page starts with this number.
const NO_PAGE: u32 = u32::MAX;
/// Pages sit on shelves so that no array grows with the pool's size but that of the shelves.
const SHELF_PAGES: usize = 256;

#[derive(Clone, Default)]
pub struct Pool {
    shelves: Box<[Box<[Page]>]>,
    /// Made with the second page. One page is quicker to read through.
    index: Option<Box<Index>>,
    /// The head of the list of pages that have room.
    roomy: Option<u32>,
    len: usize,
    heap: usize,
}

#[derive(Clone, Default)]
struct Index {
    /// 32 bits of a string's hash, then its number.
    keys: Run<u64>,
    /// Seeded, since users choose the strings.
    hasher: RandomState,
}

impl Pool {
    /// Callers keep to these, so that numbers and offsets fit 32 bits.
    pub const MAX_LEN: usize = u32::MAX as usize - PAGE_SLOTS;
    pub const MAX_STRING: usize = u32::MAX as usize / PAGE_SLOTS;

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn heap_bytes(&self) -> usize {
        let index_bytes = |index: &Index| allocated_for(index) + index.keys.heap_bytes();
        self.heap + self.index.as_deref().map_or(0, index_bytes)
    }

    #[inline]
    pub fn get(&self, id: u32) -> &[u8] {
        self.page(id).map_or(&[], |(page, slot)| page.get(slot))
    }

    /// A string that is in the pool, and at least 16 bytes after it.
    #[inline(always)]
    pub fn padded(&self, id: u32) -> &[u8] {
        let (shelf, page, slot) = position(id);
        self.shelves[shelf][page].padded(slot)
    }

    /// Starts loading what [`Self::prefetch`] reads.
    #[inline(always)]
    pub fn prefetch_slot(&self, id: u32) {
        self.page(id)
            .inspect(|(page, slot)| page.prefetch_slot(*slot));
    }

    /// Starts loading the start of a string.
    #[inline(always)]
    pub fn prefetch(&self, id: u32) {
        self.page(id).inspect(|(page, slot)| page.prefetch(*slot));
    }

    /// Starts loading the place where a string would be if all were of one length. For a lone
    /// lookup, that is sooner than its slot can tell.
    #[inline(always)]
    pub fn prefetch_likely(&self, id: u32) {
        self.page(id)
            .inspect(|(page, slot)| page.prefetch_likely(*slot));
    }

    /// Every string, in no order.
    pub fn strings(&self) -> impl Iterator<Item = &[u8]> {
        let pages = self.shelves.iter().flatten();
        pages.flat_map(|page| page.strings().map(|(_, string)| string))
    }

    #[inline]
    pub fn find(&self, string: &[u8]) -> Option<u32> {
        match &self.index {
            Some(index) => index.candidates(string).find(|&id| self.get(id) == string),
            None => Some(self.page(0)?.0.strings().find(|held| held.1 == string)?.0),
        }
    }

    /// Adds a string that is not in the pool, with one use.
    pub fn add(&mut self, string: &[u8]) -> u32 {
        let first_id = self.roomy.unwrap_or_else(|| self.add_page());
        let (slot, roomy) = self.edit_page(first_id, |page| {
            let slot = page.free_slot().unwrap_or_default();
            page.set(slot, string, 1);
            (slot, page.free_slot().map_or(page.next_roomy, |_| first_id))
        });
        let id = first_id + slot as u32;
        self.roomy = Some(roomy).filter(|&page| page != NO_PAGE);
        if let Some(index) = &mut self.index {
            index.insert(string, id);
        }
        self.len += 1;
        id
    }

    /// Adds one use, and returns `id`. A count that reaches the maximum stays there.
    #[inline]
    pub fn retain(&mut self, id: u32) -> u32 {
        let (page, slot) = self.page_mut(id);
        page.set_uses(slot, page.uses(slot).saturating_add(1));
        id
    }

    #[inline]
    pub fn is_last_use(&self, id: u32) -> bool {
        self.page(id)
            .is_some_and(|(page, slot)| page.uses(slot) == 1)
    }

    /// Drops one use, and frees the string if it was the last.
    #[inline]
    pub fn release(&mut self, id: u32) {
        let (page, slot) = self.page_mut(id);
        match page.uses(slot) {
            1 => self.free(id),
            u32::MAX => {}
            uses => page.set_uses(slot, uses - 1),
        }
    }

    fn free(&mut self, id: u32) {
        if let Some(mut index) = self.index.take() {
            index.remove(self.get(id), id);
            self.index = Some(index);
        }
        self.len -= 1;
        let (roomy, slot) = (self.roomy, position(id).2);
        self.roomy = self.edit_page(id, |page| {
            let was_full = page.free_slot().is_none();
            page.set(slot, &[], 0);
            if was_full {
                page.next_roomy = roomy.unwrap_or(NO_PAGE);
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
                shelf.iter_mut().for_each(|page| page.defragment(mover));
            })?;
        }
        let Some(index) = &mut self.index else {
            return ControlFlow::Continue(());
        };
        sweep.step(|mover| mover.move_box(index))?;
        index.keys.defragment(sweep)
    }

    #[inline]
    fn page(&self, id: u32) -> Option<(&Page, usize)> {
        let (shelf, page, slot) = position(id);
        Some((self.shelves.get(shelf)?.get(page)?, slot))
    }

    #[inline]
    fn page_mut(&mut self, id: u32) -> (&mut Page, usize) {
        let (shelf, page, slot) = position(id);
        (&mut self.shelves[shelf][page], slot)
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
        if let (None, Some((first, _))) = (&self.index, self.page(0)) {
            let mut index = Box::<Index>::default();
            first
                .strings()
                .for_each(|(id, string)| index.insert(string, id));
            self.index = Some(index);
        }
        if shelf == self.shelves.len() {
            push(&mut self.shelves, &mut self.heap);
        }
        push(&mut self.shelves[shelf], &mut self.heap);
        self.page_mut(id).0.next_roomy = NO_PAGE;
        id
    }
}

impl Index {
    /// The numbers of the strings whose hash is like this one's.
    fn candidates(&self, string: &[u8]) -> impl Iterator<Item = u32> {
        let lowest = self.key(string, 0);
        let rows = (!self.keys.is_empty()).then(|| self.keys.rows_from(lowest.into()));
        let keys = rows.into_iter().flatten().map(|(_, row)| row.first as u64);
        keys.take_while(move |key| key >> 32 == lowest >> 32)
            .map(|key| key as u32)
    }

    fn insert(&mut self, string: &[u8], id: u32) {
        let row = Row::point(self.key(string, id));
        if self.keys.is_empty() {
            return self.keys.extend(&[row]);
        }
        self.keys.insert(self.keys.floor(row.first).1, row);
    }

    fn remove(&mut self, string: &[u8], id: u32) {
        let (_, after) = self.keys.floor(self.key(string, id).into());
        self.keys.remove(after.previous());
    }

    fn key(&self, string: &[u8], id: u32) -> u64 {
        self.hasher.hash_one(string) << 32 | u64::from(id)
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
