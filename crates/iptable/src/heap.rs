//! Heap blocks: what they cost, resizing them exactly, and moving them for a defragmenter.

use std::ops::ControlFlow;

use bloomrange_base::{Defragmenter, LINE_BYTES, prefetch};

/// What jemalloc, the server's allocator, sets aside for a request: four sizes to each doubling.
#[inline]
pub(crate) fn allocated(bytes: usize) -> usize {
    let step = (bytes.next_power_of_two() / 8).max(8);
    (bytes + step - 1) & !(step - 1)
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

/// Starts loading `count` items from the index `start`.
#[inline(always)]
pub(crate) fn prefetch_items<T>(block: &[T], start: usize, count: usize) {
    let (offset, bytes) = (start * size_of::<T>(), count * size_of::<T>());
    for line in 0..bytes.div_ceil(LINE_BYTES) {
        prefetch(block, offset + line * LINE_BYTES);
    }
    prefetch(block, offset + bytes - 1);
}

/// Starts loading the first `len` bytes of a block, or `LINES` cache lines if that is less, with no
/// branch on the length.
#[inline(always)]
pub(crate) fn prefetch_lines<const LINES: usize>(block: &[u8], len: usize) {
    let last = len.saturating_sub(1);
    (0..LINES).for_each(|line| prefetch(block, last.min(line * LINE_BYTES)));
}

/// One pass over a table in numbered small steps, so that it can resume.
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
