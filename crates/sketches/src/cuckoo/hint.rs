//! Fetching a lone item's buckets before its filter has been found.

use bloomrange_base::prefetch_address;

use super::filter::{Body, Filter};
use super::{classic, nested};

/// A smaller table is in cache already.
const LARGE_TABLE: usize = 512 << 10;
/// A longer item takes more time to hash twice than the early start saves.
const SHORT_ITEM: usize = 128;

/// Where a filter's newest table was. It may outlive the filter: it is never used to read.
#[derive(Clone, Copy)]
pub struct Hint {
    address: usize,
    locator: Locator,
}

#[derive(Clone, Copy)]
enum Locator {
    Nested(nested::Locator),
    Classic(classic::Locator),
}

impl Filter {
    /// `None` where a hint would not pay.
    #[inline]
    pub fn hint(&self) -> Option<Hint> {
        let (array, locator) = match &self.0 {
            Body::Nested(filter) => {
                let newest = filter.tables.last()?;
                (&newest.slots.bytes, Locator::Nested(filter.locator(newest)))
            }
            Body::Classic(filter) => {
                let newest = filter.tables.last()?;
                (&newest.slots, Locator::Classic(newest.locator))
            }
        };
        let address = array.as_ptr().addr();
        (array.len() >= LARGE_TABLE).then_some(Hint { address, locator })
    }
}

impl Hint {
    #[inline]
    pub fn prefetch(self, item: &[u8]) {
        if item.len() <= SHORT_ITEM {
            let offsets = match self.locator {
                Locator::Nested(locator) => locator.offsets(item),
                Locator::Classic(locator) => locator.offsets(item),
            };
            for offset in offsets {
                prefetch_address(self.address + offset);
            }
        }
    }
}
