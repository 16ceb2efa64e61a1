//! Sends every allocation to the server, so that `maxmemory` and eviction see it.

use std::alloc::{GlobalAlloc, Layout};
use std::ptr::null_mut;

use redis_module::raw;

use crate::huge_pages;

/// All that the server's allocator promises.
const SERVER_ALIGNMENT: usize = 8;
const WORD: usize = size_of::<*mut u8>();
/// From this size a failed allocation is plausible, and must not stop the server.
const LARGE: usize = 1 << 20;

pub struct ServerAllocator;

// SAFETY: every block comes from the server's allocator with at least the asked size and
// alignment, and goes back to it. The server's functions are thread-safe, and are looked up
// before the module's first allocation.
unsafe impl GlobalAlloc for ServerAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        huge_pages::advise(aligned(layout, allocate), layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        huge_pages::advise(aligned(layout, allocate_zeroed), layout.size())
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        huge_pages::withdraw(block, layout.size());
        // SAFETY: `aligned` put the start of an over-aligned block in the word before it.
        unsafe {
            let start = match layout.align() {
                ..=SERVER_ALIGNMENT => block,
                _ => block.sub(WORD).cast::<*mut u8>().read(),
            };
            api!(RedisModule_Free)(start.cast());
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller passes a live block with its layout, and a valid new size.
        unsafe {
            if layout.align() <= SERVER_ALIGNMENT {
                huge_pages::withdraw(block, layout.size());
                let moved = api!(RedisModule_Realloc)(block.cast(), size);
                return huge_pages::advise(moved.cast(), size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[inline]
fn aligned(layout: Layout, allocate: impl Fn(usize) -> *mut u8) -> *mut u8 {
    if layout.align() <= SERVER_ALIGNMENT {
        return allocate(layout.size());
    }
    let start = allocate(layout.size() + layout.align());
    if start.is_null() {
        return start;
    }
    // SAFETY: `start` is aligned to a word, so the gap is a word to `align` bytes long.
    unsafe {
        let block = start.add(layout.align() - start.addr() % layout.align());
        block.sub(WORD).cast::<*mut u8>().write(start);
        block
    }
}

fn allocate(size: usize) -> *mut u8 {
    // SAFETY: the functions take any size.
    unsafe {
        match raw::RedisModule_TryAlloc {
            Some(try_alloc) => try_alloc(size).cast(),
            None if system_would_give(size) => api!(RedisModule_Alloc)(size).cast(),
            None => null_mut(),
        }
    }
}

/// Large blocks come as untouched pages, so reserving gigabytes takes no time.
fn allocate_zeroed(size: usize) -> *mut u8 {
    // SAFETY: the functions take any size.
    unsafe {
        match raw::RedisModule_TryCalloc {
            Some(try_calloc) => try_calloc(1, size).cast(),
            None if system_would_give(size) => api!(RedisModule_Calloc)(1, size).cast(),
            None => null_mut(),
        }
    }
}

/// Older servers abort when an allocation fails, so ask the system first.
fn system_would_give(size: usize) -> bool {
    if size < LARGE {
        return true;
    }
    // The allocator rounds a size up by as much as a quarter.
    let size = size.saturating_add(size / 4);
    let protection = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: a fresh mapping, unmapped without being used.
    unsafe {
        let probe = libc::mmap(null_mut(), size, protection, flags, -1, 0);
        probe != libc::MAP_FAILED && libc::munmap(probe, size) == 0
    }
}
