//! Heap blocks: what they cost, resizing them exactly, and moving them for a defragmenter.

use std::ops::ControlFlow;

/// What jemalloc, the server's allocator, sets aside for a request: four sizes to each doubling.
pub(crate) fn allocated(bytes: usize) -> usize {
    bytes.next_multiple_of((bytes.next_power_of_two() / 8).max(8))
}

pub(crate) fn allocated_for<T: ?Sized>(block: &T) -> usize {
    allocated(size_of_val(block))
}

/// Edits a boxed slice that grows by at most `room` items, with one reallocation. Blocks keep no
/// spare capacity: the allocator's size classes already make most growth free.
pub(crate) fn resize<T, R>(
    block: &mut Box<[T]>,
    room: usize,
    edit: impl FnOnce(&mut Vec<T>) -> R,
) -> R {
    let mut items = std::mem::take(block).into_vec();
    items.reserve_exact(room);
    let result = edit(&mut items);
    *block = items.into_boxed_slice();
    result
}

/// Starts loading cache lines from byte `offset` together, which would otherwise be missed in turn.
#[inline(always)]
pub(crate) fn prefetch<T>(block: &[T], offset: usize, lines: usize) {
    for line in 0..lines {
        let _address = block.as_ptr().cast::<u8>().wrapping_add(offset + line * 64);
        // SAFETY: a prefetch is a hint that accepts any address, and x86-64 always has it.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(_address.cast());
        }
        // SAFETY: a prefetch is a hint that accepts any address.
        #[cfg(target_arch = "aarch64")]
        unsafe {
            std::arch::asm!("prfm pldl1keep, [{}]", in(reg) _address, options(nostack, readonly));
        }
    }
}

/// Moves heap blocks to better places. No block needs more than 8-byte alignment, and an empty
/// slice owns none.
pub trait Defragmenter {
    fn move_slice<T>(&mut self, block: &mut Box<[T]>);
    fn move_box<T>(&mut self, block: &mut Box<T>);
    fn out_of_time(&mut self) -> bool;
}

/// One pass over a table in numbered steps of about a hundred blocks, so that it can resume.
pub(crate) struct Sweep<'a, D> {
    defragmenter: &'a mut D,
    resume_at: u64,
    next: u64,
}

impl<'a, D: Defragmenter> Sweep<'a, D> {
    pub fn new(defragmenter: &'a mut D, resume_at: u64) -> Self {
        Self {
            defragmenter,
            resume_at,
            next: 0,
        }
    }

    /// Breaks with the step to resume at.
    pub fn step(&mut self, work: impl FnOnce(&mut D)) -> ControlFlow<u64> {
        self.next += 1;
        if self.next > self.resume_at {
            work(self.defragmenter);
            if self.defragmenter.out_of_time() {
                return ControlFlow::Break(self.next);
            }
        }
        ControlFlow::Continue(())
    }
}
