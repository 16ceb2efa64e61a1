//! The memory behind one link.

use crate::cpu::use_huge_pages;
use crate::error::{Error, Result};
use crate::filter::Relocator;

pub const LINE_BYTES: usize = 64;
/// Smaller arrays stay in cache, where a line split in two costs less than the spare bytes would.
const ALIGNED_FROM: u64 = 16 << 10;
const PAGE_BYTES: usize = 4096;

/// An array of bytes. The allocator does not promise to start one on a cache line, so a large
/// array has spare bytes, and starts at the first line inside its buffer.
pub struct Bits {
    buffer: Box<[u8]>,
}

impl Bits {
    pub fn allocation(length: u64) -> u64 {
        length
            + if length >= ALIGNED_FROM {
                LINE_BYTES as u64 - 1
            } else {
                0
            }
    }

    /// Touches no page, so it is quick at any size.
    pub fn zeroed(length: u64) -> Result<Self> {
        let buffer = usize::try_from(Self::allocation(length))
            .ok()
            .and_then(|size| bytemuck::try_zeroed_slice_box(size).ok());
        buffer.map(Self::adopt).ok_or(Error::OutOfMemory(length))
    }

    pub fn adopt(buffer: Box<[u8]>) -> Self {
        use_huge_pages(&buffer, true);
        Self { buffer }
    }

    pub fn allocated(&self) -> usize {
        self.buffer.len()
    }

    /// `length` is what the array was made with; its link knows that already.
    #[inline(always)]
    pub fn get(&self, length: usize) -> &[u8] {
        &self.buffer[self.start(length)..][..length]
    }

    #[inline(always)]
    pub fn get_mut(&mut self, length: usize) -> &mut [u8] {
        let start = self.start(length);
        &mut self.buffer[start..][..length]
    }

    #[inline(always)]
    fn start(&self, length: usize) -> usize {
        let to_next_line = self.buffer.as_ptr().addr().wrapping_neg() % LINE_BYTES;
        to_next_line.min(self.buffer.len() - length)
    }

    /// An array with spare bytes stays: its start depends on its address.
    pub fn relocate(&mut self, relocator: &mut impl Relocator) {
        if (self.buffer.len() as u64) < ALIGNED_FROM {
            relocator.slice(&mut self.buffer);
        }
    }
}

impl Drop for Bits {
    fn drop(&mut self) {
        // The allocator reuses these pages for data that did not ask for huge ones.
        use_huge_pages(&self.buffer, false);
    }
}

/// Sets the source's bits in the target. Pages that gain nothing stay untouched, and so take no
/// memory in a filter that is mostly empty.
pub fn unite(target: &mut [u8], source: &[u8]) {
    for (target, source) in target.chunks_mut(PAGE_BYTES).zip(source.chunks(PAGE_BYTES)) {
        if source != &[0; PAGE_BYTES][..source.len()] {
            target
                .iter_mut()
                .zip(source)
                .for_each(|(target, source)| *target |= source);
        }
    }
}
