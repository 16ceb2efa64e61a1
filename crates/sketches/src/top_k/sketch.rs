//! The cells, and counting with them.

use std::hint::select_unpredictable;

use bloomrange_base::{Limit, NoMemory, Result, Word, zeroed};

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
    /// How many adds have met another item's cell. With the item's fingerprint it seeds the trials.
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
fn pack(fingerprint: u32, count: u32) -> Cell {
    (u64::from(count) << 32 | u64::from(fingerprint)).to_le_bytes()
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
    pub fn admit<'a>(&self, items: impl Iterator<Item = &'a [u8]>, limit: &impl Limit) -> Result {
        let (total, longest) = items.fold((0, 0), |(total, longest), item| {
            (total + item.len() as u64, item.len().max(longest))
        });
        let most = (longest as u64).saturating_mul(self.heap.k().into());
        Ok(limit.admit(self.bytes(), total.min(most))?)
    }

    /// Adds `length` items, each with its amount, and tells for each the item that it expelled.
    #[inline]
    pub fn add<'a>(
        &mut self,
        length: usize,
        item: impl Fn(usize) -> &'a [u8],
        amount: impl Fn(usize) -> u32,
        mut expelled: impl FnMut(Option<&[u8]>),
    ) {
        let cells: &mut [Cell] = self.cells.as_chunks_mut().0;
        let (decay, heap, contests) = (&self.decay, &mut self.heap, &mut self.contests);
        let (mut best, item) = (0, &item);
        (self.grid).walk(
            &raw const *cells,
            (0..length).map(item),
            #[inline(always)]
            move |band| {
                let (ours, amount) = (band.fingerprint, amount(band.item));
                let mut random = Random(u64::from(*contests) << 32 | u64::from(ours));
                let mut is_contested = false;
                for &cell in band.cells {
                    let (holder, count) = unpack(cells[cell]);
                    let is_open = (holder == ours) | (count == 0);
                    is_contested |= !is_open;
                    // What the cell's holder has left, and what we get if that is nothing.
                    let (left, won) = match amount {
                        1 => (
                            count.wrapping_sub(decay.trial(count, &mut random).into()),
                            1,
                        ),
                        _ if is_open => (0, 0),
                        _ => {
                            let (left, trials) = decay.trials(count, amount, &mut random);
                            (left, trials + 1)
                        }
                    };
                    // Who holds a cell is as good as random, so no branch depends on it.
                    let is_ours = is_open | (left == 0);
                    let held = select_unpredictable(is_open, count.saturating_add(amount), won);
                    cells[cell] =
                        select_unpredictable(is_ours, pack(ours, held), pack(holder, left));
                    best = best.max(select_unpredictable(is_ours, held, 0));
                }
                *contests = contests.wrapping_add(is_contested.into());
                if band.is_last {
                    match std::mem::take(&mut best) {
                        best if best < heap.root_count().max(1) => expelled(None),
                        best => expelled(heap.offer(item(band.item), ours, best).as_deref()),
                    }
                }
            },
        );
    }

    /// Whether the item is listed.
    #[inline]
    pub fn contains(&self, item: &[u8]) -> bool {
        self.heap.find(item).is_some()
    }

    #[inline]
    pub fn count(&self, items: &[impl Word], mut estimate: impl FnMut(u32)) {
        let cells: &[Cell] = self.cells.as_chunks().0;
        let mut best = 0;
        (self.grid).walk(
            cells,
            items.iter().map(AsRef::as_ref),
            #[inline(always)]
            move |band| {
                for (holder, count) in band.cells.iter().map(|&cell| unpack(cells[cell])) {
                    best = best.max(select_unpredictable(holder == band.fingerprint, count, 0));
                }
                if band.is_last {
                    let best = std::mem::take(&mut best);
                    // RedisBloom leaves out a listed item's cells that are below the root's count.
                    let is_left_out = (1..self.heap.root_count()).contains(&best)
                        && self.contains(items[band.item].as_ref());
                    estimate(if is_left_out { 0 } else { best });
                }
            },
        );
    }

    /// The listed items with their counts, greatest first.
    pub fn list(&self) -> impl ExactSizeIterator<Item = (&[u8], u32)> {
        self.heap.ranked()
    }
}
