//! The counters, and counting with them.

use bloomrange_base::{Limit, Result, zeroed};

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

    /// Adds to each item its amount, and puts in the amount's place its estimate just after that.
    #[inline]
    pub fn increment(&mut self, increments: &mut [(&[u8], u64)]) {
        let total = (increments.iter()).fold(self.count, |sum, pair| sum.saturating_add(pair.1));
        self.count = total.min(MAX_COUNT);
        let counters: &mut [Counter] = self.counters.as_chunks_mut().0;
        let mut least = Self::FULL;
        self.grid.walk(
            &raw const *counters,
            increments,
            #[inline(always)]
            move |band, number| {
                let amount = u32::try_from(*number).unwrap_or(Self::FULL);
                for &cell in band.cells {
                    let raised = u32::from_le_bytes(counters[cell]).saturating_add(amount);
                    counters[cell] = raised.to_le_bytes();
                    least = least.min(raised);
                }
                if band.is_last {
                    *number = std::mem::replace(&mut least, Self::FULL).into();
                }
            },
        );
    }

    /// Puts each item's estimate beside it.
    #[inline]
    pub fn query(&self, items: &mut [(&[u8], u32)]) {
        let counters: &[Counter] = self.counters.as_chunks().0;
        let mut least = Self::FULL;
        self.grid.walk(
            counters,
            items,
            #[inline(always)]
            move |band, estimate| {
                for &cell in band.cells {
                    least = least.min(u32::from_le_bytes(counters[cell]));
                }
                if band.is_last {
                    *estimate = std::mem::replace(&mut least, Self::FULL);
                }
            },
        );
    }
}
