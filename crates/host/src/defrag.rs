//! Active defragmentation: the server offers a better place for each allocation that we show it.

use std::ptr;

use bloomrange_base::Defragmenter;
use redis_module::raw::RedisModuleDefragCtx;

use crate::huge_pages::HUGE_PAGE;

pub struct Defrag(pub *mut RedisModuleDefragCtx);

impl Defragmenter for Defrag {
    fn move_box<T>(&mut self, boxed: &mut Box<T>) {
        // SAFETY: if the contents moved, the old box is overwritten without being dropped.
        unsafe {
            if let Some(moved) = self.offer(&raw mut **boxed, 1) {
                ptr::write(boxed, Box::from_raw(moved));
            }
        }
    }

    fn move_slice<T>(&mut self, boxed: &mut Box<[T]>) {
        let length = boxed.len();
        // SAFETY: if the contents moved, the old box is overwritten without being dropped.
        unsafe {
            if let Some(moved) = self.offer(boxed.as_mut_ptr(), length) {
                ptr::write(
                    boxed,
                    Box::from_raw(ptr::slice_from_raw_parts_mut(moved, length)),
                );
            }
        }
    }

    /// Never true for a value that is too small to be resumed.
    fn out_of_time(&mut self) -> bool {
        // SAFETY: the context is live during the callback.
        unsafe { api!(RedisModule_DefragShouldStop)(self.0) != 0 }
    }
}

impl Defrag {
    /// What the last call on this value left with `set_cursor`, or 0.
    pub fn cursor(&self) -> u64 {
        let mut cursor = 0;
        // SAFETY: the context is live during the callback.
        unsafe { api!(RedisModule_DefragCursorGet)(self.0, &mut cursor) };
        cursor
    }

    pub fn set_cursor(&mut self, cursor: u64) {
        // SAFETY: the context is live during the callback.
        unsafe { api!(RedisModule_DefragCursorSet)(self.0, cursor) };
    }

    /// # Safety
    /// `start` begins an allocation of `count` values, which is freed if another is returned.
    unsafe fn offer<T>(&mut self, start: *mut T, count: usize) -> Option<*mut T> {
        // An empty block is no allocation, and an over-aligned one does not begin at `start`.
        // One on huge pages is known by its address, and is too large to gain by moving.
        let bytes = count * size_of::<T>();
        if bytes == 0 || align_of::<T>() > 8 || bytes >= HUGE_PAGE {
            return None;
        }
        // SAFETY: the block came from the server's allocator.
        let moved = unsafe { api!(RedisModule_DefragAlloc)(self.0, start.cast()) };
        (!moved.is_null()).then_some(moved.cast())
    }
}
