//! Active defragmentation: the server offers a better place for each allocation that we show it.

use std::ptr;

use redis_module::raw::RedisModuleDefragCtx;

pub struct Defrag(pub(super) *mut RedisModuleDefragCtx);

impl Defrag {
    pub fn relocate<T>(&mut self, boxed: &mut Box<T>) {
        // SAFETY: if the contents moved, the old box is overwritten without being dropped.
        unsafe {
            if let Some(moved) = self.offer(&raw mut **boxed, 1) {
                ptr::write(boxed, Box::from_raw(moved));
            }
        }
    }

    pub fn relocate_slice<T>(&mut self, boxed: &mut Box<[T]>) {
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

    /// # Safety
    /// `start` begins an allocation of `count` values, which is freed if another is returned.
    unsafe fn offer<T>(&mut self, start: *mut T, count: usize) -> Option<*mut T> {
        // An empty block is no allocation, and an over-aligned one does not begin at `start`.
        if count * size_of::<T>() == 0 || align_of::<T>() > 8 {
            return None;
        }
        // SAFETY: the block came from the server's allocator.
        let moved = unsafe { api!(RedisModule_DefragAlloc)(self.0, start.cast()) };
        (!moved.is_null()).then_some(moved.cast())
    }
}
