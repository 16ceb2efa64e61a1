//! The counters, and counting with them.

use bloomrange_base::{Limit, Result, Word, zeroed};

use crate::grid::Grid;

/// Little-endian, so that the array is saved and loaded as it is.
pub(super) type Counter = [u8; 4];

/// The total is replied as a signed number.
pub(super) const MAX_COUNT: u64 = i64::MAX as u64;

pub struct CountMin {
    pub(super) grid: Grid,
    pub(super) count: u64,
    /// Row after row.
    pub(super) counters: Box<[u8]>,
}

impl CountMin {
    /// Where a counter stops.
    pub const FULL: u32 = u32::MAX;

    pub fn new(grid: Grid, limit: &impl Limit) -> Result<Self> {
        let counters = (grid.admit::<Counter>(size_of::<Self>() as u64, limit))
            .and_then(|()| zeroed(grid.bytes::<Counter>()))
            .or(Err("CMS: Insufficient memory to create the key"))?;
        grid.check_depth(limit)?;
        Ok(Self {
            grid,
            count: 0,
            counters,
        })
    }

    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// The sum of all amounts.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Adds to each item its amount, and tells its estimate just after that.
    #[inline]
    pub fn increment<'a>(
        &mut self,
        items: impl Iterator<Item = &'a [u8]>,
        amounts: &[u64],
        mut estimate: impl FnMut(u32),
    ) {
        let total = (amounts.iter()).fold(self.count, |sum, &amount| sum.saturating_add(amount));
        self.count = total.min(MAX_COUNT);
        let counters: &mut [Counter] = self.counters.as_chunks_mut().0;
        let mut least = Self::FULL;
        self.grid.walk(
            &raw const *counters,
            items,
            #[inline(always)]
            move |band| {
                let amount = u32::try_from(amounts[band.item]).unwrap_or(Self::FULL);
                for &cell in band.cells {
                    let raised = u32::from_le_bytes(counters[cell]).saturating_add(amount);
                    counters[cell] = raised.to_le_bytes();
                    least = least.min(raised);
                }
                if band.is_last {
                    estimate(std::mem::replace(&mut least, Self::FULL));
                }
            },
        );
    }

    #[inline]
    pub fn query(&self, items: &[impl Word], mut estimate: impl FnMut(u32)) {
        let counters: &[Counter] = self.counters.as_chunks().0;
        let mut least = Self::FULL;
        let items = items.iter().map(AsRef::as_ref);
        self.grid.walk(
            counters,
            items,
            #[inline(always)]
            move |band| {
                for &cell in band.cells {
                    least = least.min(u32::from_le_bytes(counters[cell]));
                }
                if band.is_last {
                    estimate(std::mem::replace(&mut least, Self::FULL));
                }
            },
        );
    }
}
