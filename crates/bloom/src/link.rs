//! One sub-filter of a chain.

use bloomrange_base::{AlignedBytes, unite};

use crate::error::Result;
use crate::layout::Layout;

/// All about a link but its contents.
#[derive(Clone, Copy, PartialEq)]
pub struct Plan<L> {
    pub layout: L,
    pub capacity: u64,
    /// What the link takes of its chain's error rate.
    pub error_rate: f64,
}

pub struct Link<L> {
    pub plan: Plan<L>,
    pub items: u64,
    pub bits: AlignedBytes,
}

impl<L: Layout> Plan<L> {
    pub fn memory(&self) -> u64 {
        AlignedBytes::allocation(self.layout.bytes()) + size_of::<Link<L>>() as u64
    }

    pub fn build(self) -> Result<Link<L>> {
        Ok(Link {
            plan: self,
            items: 0,
            bits: AlignedBytes::zeroed(self.layout.bytes())?,
        })
    }
}

impl<L: Layout> Link<L> {
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        self.bits.get(self.plan.layout.bytes() as usize)
    }

    #[inline(always)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.bits.get_mut(self.plan.layout.bytes() as usize)
    }

    #[inline(always)]
    pub fn room(&self) -> u64 {
        self.plan.capacity.saturating_sub(self.items)
    }

    pub fn memory(&self) -> u64 {
        (self.bits.allocated() + size_of::<Self>()) as u64
    }

    pub fn try_clone(&self) -> Result<Self> {
        let mut copy = self.plan.build()?;
        unite(copy.bytes_mut(), self.bytes());
        copy.items = self.items;
        Ok(copy)
    }
}
