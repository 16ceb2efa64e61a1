//! Fetching an item's cache lines before its filter has been found.

use bloomrange_base::prefetch_address;

use crate::blocked::Blocked;
use crate::filter::{Body, Filter};
use crate::layout::Layout;

/// A smaller link is in cache already.
const LARGE_LINK: u64 = 512 << 10;
/// A longer item takes more time to hash twice than the early start saves.
const SHORT_ITEM: usize = 128;

/// Where a filter's newest link was. It may outlive the filter: it is never used to read.
#[derive(Clone, Copy)]
pub struct Hint {
    address: usize,
    layout: Blocked,
}

impl Filter {
    /// `None` where a hint would not pay.
    #[inline]
    pub fn hint(&self) -> Option<Hint> {
        let Body::Blocked(chain) = &self.body else {
            return None;
        };
        let link = chain
            .links
            .last()
            .filter(|link| link.plan.layout.bytes() >= LARGE_LINK)?;
        Some(Hint {
            address: link.bytes().as_ptr().addr(),
            layout: link.plan.layout,
        })
    }
}

impl Hint {
    #[inline]
    pub fn prefetch(self, item: &[u8]) {
        if item.len() <= SHORT_ITEM {
            let hash = self.layout.hashing().hash(item);
            for step in 0..self.layout.steps() {
                prefetch_address(self.address + Blocked::offset(self.layout.probe(hash, step)));
            }
        }
    }
}
