//! What a filter was made as, which adds never change. Another shape means another filter.

use std::fmt;

use bloomrange_import::show::counted;

use crate::server::Info;

pub const ITEMS: &str = "Number of items inserted";

/// Up to this many sub-filters, each holds exactly the expansion rate times the one before.
const EVENLY_GROWN: u32 = 32;

#[derive(Clone)]
pub struct Shape {
    /// The capacity that it was made with, where that can be worked out.
    pub capacity: Option<u64>,
    pub window: Option<u64>,
    error_rate: Option<f64>,
    expansion: Option<u64>,
}

impl Shape {
    /// From the reply to BF.INFO.
    pub fn of(info: &Info) -> Self {
        let (window, expansion) = (info.get("Window"), info.get("Expansion rate"));
        let first_capacity = || {
            let (total, links): (u64, u32) =
                info.get("Capacity").zip(info.get("Number of filters"))?;
            let Some(expansion) = expansion.filter(|_| window.is_none()) else {
                return Some(total);
            };
            let grow = |sum: u64, _| sum.checked_mul(expansion)?.checked_add(1);
            let times_first = (0..links)
                .try_fold(0, grow)
                .filter(|_| links <= EVENLY_GROWN)?;
            total
                .is_multiple_of(times_first)
                .then(|| total.checked_div(times_first))?
        };
        Self {
            capacity: first_capacity(),
            window,
            error_rate: info.get("Error rate"),
            expansion,
        }
    }

    pub fn matches(&self, other: &Self) -> bool {
        let fixed = |shape: &Self| (shape.window, shape.error_rate, shape.expansion);
        let capacities = self.capacity.zip(other.capacity);
        fixed(self) == fixed(other) && capacities.is_none_or(|(one, another)| one == another)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.window {
            Some(seconds) => write!(formatter, "a window of {}", counted(seconds, "second"))?,
            None => formatter.write_str("a filter")?,
        }
        if let Some(capacity) = self.capacity {
            write!(formatter, " for {}", counted(capacity, "item"))?;
        }
        match self.error_rate {
            Some(rate) => write!(formatter, " at an error rate of {rate}"),
            None => Ok(()),
        }
    }
}
