//! The cells, and counting with them.

use std::hint::select_unpredictable;

use bloomrange_base::{Limit, NoMemory, Result, zeroed};

use super::decay::{Decay, Random};
use super::heap::Heap;
use crate::grid::Grid;

/// A fingerprint and a count, little-endian, so that the array is saved and loaded as it is.
pub(super) type Cell = [u8; 8];

/// The size of a heap entry in the stored form.
pub(super) const STORED_ENTRY_BYTES: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    pub k: u32,
    pub grid: Grid,
    pub decay: f64,
}

impl Shape {
    pub(super) fn admit(self, limit: &impl Limit) -> std::result::Result<(), NoMemory> {
        let more = size_of::<TopK>() as u64 + Heap::bytes(self.k);
        self.grid.admit::<Cell>(more, limit)?;
        limit.admit_string(u64::from(self.k) * STORED_ENTRY_BYTES as u64)
    }
}

pub struct TopK {
    pub(super) grid: Grid,
    /// Row after row.
    pub(super) cells: Box<[u8]>,
    pub(super) heap: Heap,
    /// How many adds have left a cell to another item. With the item's fingerprint it seeds the trials.
    /// The cells alone would not do: an add that failed would then fail every time it was repeated.
    pub(super) contests: u32,
    pub(super) decay: Decay,
}

#[inline(always)]
fn unpack(cell: Cell) -> (u32, u32) {
    let bits = u64::from_le_bytes(cell);
    (bits as u32, (bits >> 32) as u32)
}

#[inline(always)]
fn pack(fingerprint: u32, count: u32) -> u64 {
    u64::from(count) << 32 | u64::from(fingerprint)
}

impl TopK {
    pub fn new(shape: Shape, limit: &impl Limit) -> Result<Self> {
        let (cells, heap) = (shape.admit(limit))
            .and_then(|()| Ok((zeroed(shape.grid.bytes::<Cell>())?, Heap::new(shape.k)?)))
            .or(Err("ERR Insufficient memory to create topk data structure"))?;
        shape.grid.check_depth(limit)?;
        Ok(Self {
            grid: shape.grid,
            cells,
            heap,
            contests: 0,
            decay: Decay::new(shape.decay),
        })
    }

    pub fn shape(&self) -> Shape {
        Shape {
            k: self.heap.k(),
            grid: self.grid,
            decay: self.decay.base,
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        (size_of::<Self>() + self.cells.len()) as u64 + self.heap.memory()
    }

    /// Asks for the most that listing these items could take.
    #[inline]
    pub fn admit(&self, items: &[(&[u8], u32)], limit: &impl Limit) -> Result {
        let (total, longest) = items.iter().fold((0, 0), |(total, longest), (item, _)| {
            (total + item.len() as u64, item.len().max(longest))
        });
        let most = (longest as u64).saturating_mul(self.heap.k().into());
        Ok(limit.admit(self.bytes(), total.min(most))?)
    }

    /// Adds to each item its amount, which it uses up, and tells for each the item that it expelled.
    #[inline]
    pub fn add(&mut self, items: &mut [(&[u8], u32)], mut expelled: impl FnMut(Option<&[u8]>)) {
        // The heap has no say in the cells. Done apart, they are free of its mispredicted branches.
        self.contest(items);
        for &mut (item, best) in items {
            match best < self.heap.root_count().max(1) {
                true => expelled(None),
                false => expelled(self.heap.offer(item, best).as_deref()),
            }
        }
    }

    /// Puts in each amount's place the greatest count that its item then holds.
    fn contest(&mut self, items: &mut [(&[u8], u32)]) {
        let cells: &mut [Cell] = self.cells.as_chunks_mut().0;
        let (decay, contests, mut best) = (&self.decay, &mut self.contests, 0);
        self.grid.walk(
            &raw const *cells,
            items,
            #[inline(always)]
            move |band, number| {
                let (ours, amount) = (band.fingerprint, *number);
                let mut random = Random::new(u64::from(*contests) << 32 | u64::from(ours));
                let mut is_contested = false;
                if amount == 1 && decay.is_tabled() {
                    // Who holds a cell is as good as random, so no branch here depends on it.
                    for &cell in band.cells {
                        let (holder, count) = unpack(cells[cell]);
                        let left = count.max(1) - u32::from(decay.trial(count, &mut random));
                        let won = u32::from(left == 0);
                        let held =
                            select_unpredictable(holder == ours, count.saturating_add(1), won);
                        let (kept, taken) = (pack(holder, left), pack(ours, held));
                        cells[cell] = select_unpredictable(held == 0, kept, taken).to_le_bytes();
                        (best, is_contested) = (best.max(held), is_contested | (held == 0));
                    }
                } else {
                    for &cell in band.cells {
                        let (holder, count) = match unpack(cells[cell]) {
                            (_, 0) => (ours, amount),
                            (holder, count) if holder == ours => {
                                (ours, count.saturating_add(amount))
                            }
                            (holder, count) => match decay.trials(count, amount, &mut random) {
                                (0, trials_left) => (ours, trials_left + 1),
                                (left, _) => (holder, left),
                            },
                        };
                        cells[cell] = pack(holder, count).to_le_bytes();
                        best = best.max(if holder == ours { count } else { 0 });
                        is_contested |= holder != ours;
                    }
                }
                *contests = contests.wrapping_add(is_contested.into());
                if band.is_last {
                    *number = std::mem::take(&mut best);
                }
            },
        );
    }

    /// Whether the item is listed.
    #[inline]
    pub fn contains(&self, item: &[u8]) -> bool {
        self.heap.find(item).is_some()
    }

    /// Puts each item's estimate beside it.
    #[inline]
    pub fn count(&self, items: &mut [(&[u8], u32)]) {
        let cells: &[Cell] = self.cells.as_chunks().0;
        let mut best = 0;
        self.grid.walk(
            cells,
            items,
            #[inline(always)]
            move |band, estimate| {
                for (holder, count) in band.cells.iter().map(|&cell| unpack(cells[cell])) {
                    best = best.max(select_unpredictable(holder == band.fingerprint, count, 0));
                }
                if band.is_last {
                    *estimate = std::mem::take(&mut best);
                }
            },
        );
        // RedisBloom leaves out a listed item's cells that are below the root's count.
        for (item, estimate) in items {
            if (1..self.heap.root_count()).contains(estimate) && self.contains(item) {
                *estimate = 0;
            }
        }
    }

    /// The listed items with their counts, greatest first.
    pub fn list(&self) -> impl ExactSizeIterator<Item = (&[u8], u32)> {
        self.heap.ranked()
    }
}
