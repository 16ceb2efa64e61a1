//! The one policy for freeing large things off the main thread.

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::mpsc::{Sender, channel};
use std::thread;

/// Anything smaller takes a fraction of a millisecond to free.
const SLOW_TO_FREE: u64 = 4 << 20;

thread_local! {
    static IS_MAIN_THREAD: Cell<bool> = const { Cell::new(false) };
}

static PENDING: AtomicUsize = AtomicUsize::new(0);

/// `None` if the thread cannot start.
static GARBAGE: LazyLock<Option<Sender<Box<dyn Send>>>> = LazyLock::new(|| {
    let (sender, receiver) = channel::<Box<dyn Send>>();
    let free_all = || {
        for garbage in receiver {
            drop(garbage);
            PENDING.fetch_sub(1, Release);
        }
    };
    let thread = thread::Builder::new().name("bloomrange_free".into());
    thread.spawn(free_all).ok().map(|_| sender)
});

pub fn mark_main_thread() {
    IS_MAIN_THREAD.set(true);
}

/// Above `maxmemory` everything is freed at once: eviction goes on until it has seen memory come
/// back, and would otherwise take more keys than it needs.
fn may_free_later() -> bool {
    // SAFETY: the function takes no arguments, and is only called on the main thread.
    IS_MAIN_THREAD.get() && unsafe { api!(RedisModule_GetUsedMemoryRatio)() } < 1.0
}

/// What `UNLINK` and the `lazyfree-*` settings weigh a value by. They use the server's own thread
/// above 64, which is 128 KiB.
pub fn effort(bytes: u64) -> usize {
    match 1 + (bytes / 2048) as usize {
        65.. if !may_free_later() => 1,
        effort => effort,
    }
}

/// Frees something that holds so many bytes, without stalling the server if that is many.
#[inline]
pub fn discard(garbage: impl Send + 'static, bytes: u64) {
    if bytes >= SLOW_TO_FREE
        && may_free_later()
        && let Some(sender) = &*GARBAGE
    {
        PENDING.fetch_add(1, Relaxed);
        if sender.send(Box::new(garbage)).is_err() {
            PENDING.fetch_sub(1, Relaxed);
        }
    }
}

/// Waits until all that was discarded has been freed.
pub fn drain() {
    while PENDING.load(Acquire) > 0 {
        thread::yield_now();
    }
}
