//! Large arrays that start as zeros, and take no physical memory until they are written.

use bytemuck::Zeroable;

use crate::defrag::Defragmenter;
use crate::limit::NoMemory;

/// The size of a cache line.
pub const LINE_BYTES: usize = 64;
/// Smaller arrays stay in cache, where a line split in two costs less than the spare bytes would.
const ALIGNED_FROM: u64 = 16 << 10;
const PAGE_BYTES: usize = 4096;

/// Touches no page, so it is quick at any size.
pub fn zeroed<T: Zeroable>(length: u64) -> Result<Box<[T]>, NoMemory> {
    usize::try_from(length)
        .ok()
        .and_then(|length| bytemuck::try_zeroed_slice_box(length).ok())
        .ok_or(NoMemory::Unavailable(
            length.saturating_mul(size_of::<T>() as u64),
        ))
}

/// An array of bytes. The allocator does not promise to start one on a cache line, so a large
/// array has spare bytes, and starts at the first line inside its buffer.
pub struct AlignedBytes {
    buffer: Box<[u8]>,
}

impl AlignedBytes {
    /// The bytes that an array of this length takes.
    pub fn allocation(length: u64) -> u64 {
        let spare = if length >= ALIGNED_FROM {
            LINE_BYTES - 1
        } else {
            0
        };
        length.saturating_add(spare as u64)
    }

    pub fn zeroed(length: u64) -> Result<Self, NoMemory> {
        zeroed(Self::allocation(length))
            .map(Self::adopt)
            .or(Err(NoMemory::Unavailable(length)))
    }

    /// The array is the whole buffer, wherever that starts.
    pub fn adopt(buffer: Box<[u8]>) -> Self {
        Self { buffer }
    }

    pub fn allocated(&self) -> usize {
        self.buffer.len()
    }

    /// `length` is what the array was made with. Its owner knows that already.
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

    /// An array with spare bytes stays, because its start depends on its address.
    pub fn defragment(&mut self, defragmenter: &mut impl Defragmenter) {
        if (self.buffer.len() as u64) < ALIGNED_FROM {
            defragmenter.move_slice(&mut self.buffer);
        }
    }
}

/// Sets the source's bits in the target, which copies them if the target is all zeros. Pages that
/// gain nothing stay untouched, and so take no memory in an array that is mostly empty.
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
