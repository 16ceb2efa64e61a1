//! A multiset of expiry times, which counts the expired ranges without visiting any.
//!
//! Times lie in pages that each cover a stretch of time, in no order within a page. Adding one is a
//! search among the pages' starts and a store that nothing waits for.

use std::ops::ControlFlow;

use bloomrange_base::Defragmenter;

use crate::heap::{Sweep, allocated, allocated_for, resize};

const PAGE_TIMES: usize = 512;
/// Later times, from the year 4199 on, all count as this one. That bounds the number of eras.
const HORIZON: u64 = 1 << 46;
/// Up to this many times are removed from a page by searching for each. For more, it is sorted.
const FEW_TIMES: usize = 16;

#[derive(Clone, Default)]
pub struct Timeline {
    /// Ascending. A page ends where the next starts, or with its era.
    starts: Box<[u64]>,
    /// None is empty.
    pages: Box<[Page]>,
    len: u64,
    pages_heap: usize,
}

#[derive(Clone, Default)]
struct Page {
    /// The low halves of the times after the page's start, then spare room.
    lows: Box<[u32]>,
    used: usize,
    /// How many times equal the page's start. A time that fills half a page starts a new one, so a
    /// million ranges that expire together take no room.
    at_start: u64,
}

/// The start of the 49 days that share a time's high half.
fn era(time: u64) -> u64 {
    time >> 32 << 32
}

impl Timeline {
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn heap_bytes(&self) -> usize {
        self.pages_heap + allocated_for(&*self.starts) + allocated_for(&*self.pages)
    }

    /// How many times are at or before `now`.
    pub fn count_through(&self, now: u64) -> u64 {
        let begun = self.starts.partition_point(|&start| start <= now);
        let Some((current, earlier)) = self.pages[..begun].split_last() else {
            return 0;
        };
        let era = era(self.starts[begun - 1]);
        let due = |&&low: &&u32| era | u64::from(low) <= now;
        let in_current = current.at_start + current.lows().iter().filter(due).count() as u64;
        earlier.iter().map(Page::len).sum::<u64>() + in_current
    }

    #[inline]
    pub fn add(&mut self, time: u64) {
        let time = time.min(HORIZON);
        let index = self.page_for(time).unwrap_or_else(|index| {
            self.insert_page(index, era(time), Page::default());
            index
        });
        self.len += 1;
        let page = &mut self.pages[index];
        if time == self.starts[index] {
            page.at_start += 1;
            return;
        }
        if page.used == page.lows.len() {
            page.fit(page.used + 1, &mut self.pages_heap);
        }
        page.lows[page.used] = time as u32;
        page.used += 1;
        if page.used == PAGE_TIMES {
            self.split(index);
        }
    }

    /// Each of the times was added, and they are sorted.
    pub fn remove(&mut self, mut times: &[u64]) {
        self.len -= times.len() as u64;
        while let Some(&time) = times.first()
            && let Ok(index) = self.page_for(time.min(HORIZON))
        {
            let (start, next) = (self.starts[index], self.starts.get(index + 1).copied());
            let count = times.partition_point(|&time| next.is_none_or(|next| time < next));
            let own = times.split_off(..count).unwrap_or_default();
            let at_start = own.partition_point(|&time| time.min(HORIZON) == start);
            let page = &mut self.pages[index];
            page.at_start -= at_start as u64;
            page.remove(&own[at_start..]);
            if page.used * 2 <= page.lows.len() {
                page.fit(page.used, &mut self.pages_heap);
            }
            if page.len() == 0 {
                resize(&mut self.starts, 0, |starts| starts.remove(index));
                resize(&mut self.pages, 0, |pages| pages.remove(index));
            }
        }
    }

    pub fn defragment(&mut self, sweep: &mut Sweep<impl Defragmenter>) -> ControlFlow<u64> {
        sweep.step(|mover| {
            mover.move_slice(&mut self.starts);
            mover.move_slice(&mut self.pages);
        })?;
        self.pages.chunks_mut(128).try_for_each(|pages| {
            sweep.step(|mover| {
                for page in pages {
                    mover.move_slice(&mut page.lows);
                }
            })
        })
    }

    /// The page that covers `time`, or else where a new one would go.
    #[inline]
    fn page_for(&self, time: u64) -> Result<usize, usize> {
        let begun = self.starts.partition_point(|&start| start <= time);
        let last = begun.checked_sub(1);
        last.filter(|&index| era(self.starts[index]) == era(time))
            .ok_or(begun)
    }

    fn insert_page(&mut self, index: usize, start: u64, page: Page) {
        resize(&mut self.starts, 1, |starts| starts.insert(index, start));
        resize(&mut self.pages, 1, |pages| pages.insert(index, page));
    }

    /// Starts a new page at the median time.
    #[cold]
    fn split(&mut self, index: usize) {
        let lower = &mut self.pages[index];
        let mut lows = lower.lows().to_vec();
        let median = *lows.select_nth_unstable(PAGE_TIMES / 2).1;
        let (before, after) = lows.split_at(PAGE_TIMES / 2);
        let mut upper = Page::default();
        for (page, half) in [(&mut *lower, before), (&mut upper, after)] {
            let others: Vec<_> = half.iter().copied().filter(|&low| low != median).collect();
            page.used = others.len();
            page.fit(page.used, &mut self.pages_heap);
            page.lows[..page.used].copy_from_slice(&others);
        }
        upper.at_start = (PAGE_TIMES - lower.used - upper.used) as u64;
        let start = era(self.starts[index]) | u64::from(median);
        if lower.len() == 0 {
            (self.starts[index], *lower) = (start, upper);
        } else {
            self.insert_page(index + 1, start, upper);
        }
    }
}

impl Page {
    fn len(&self) -> u64 {
        self.at_start + self.used as u64
    }

    fn lows(&self) -> &[u32] {
        &self.lows[..self.used]
    }

    /// Moves the block to the size class for `count` times.
    fn fit(&mut self, count: usize, heap: &mut usize) {
        let (old, bytes) = (self.lows.len(), allocated(count * size_of::<u32>()));
        let new = bytes / size_of::<u32>();
        *heap = *heap + bytes - size_of_val(&*self.lows);
        resize(&mut self.lows, new.saturating_sub(old), |lows| {
            lows.resize(new, 0)
        });
    }

    /// The times are sorted.
    fn remove(&mut self, times: &[u64]) {
        let mut gone = times.iter().map(|&time| time as u32).peekable();
        if times.len() > FEW_TIMES {
            let mut lows = self.lows().to_vec();
            lows.sort_unstable();
            lows.retain(|low| gone.next_if_eq(low).is_none());
            self.used = lows.len();
            return self.lows[..self.used].copy_from_slice(&lows);
        }
        for low in gone {
            // `contains` compares many at once, which `position` does not.
            let block = self
                .lows()
                .chunks(32)
                .position(|block| block.contains(&low));
            let start = block.unwrap_or_default() * 32;
            if let Some(index) = self.lows()[start..].iter().position(|&other| other == low) {
                self.used -= 1;
                self.lows[start + index] = self.lows[self.used];
            }
        }
    }
}
