//! Freeing a large value off the main thread, where the server would not.

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::mpsc::{Sender, channel};
use std::thread;

use super::Loader;

/// A smaller value takes a fraction of a millisecond to free.
pub const SLOW_TO_FREE: usize = 4 << 20;

thread_local! {
    static IS_MAIN_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// If the thread cannot start, sending fails and the sender drops the value.
static GARBAGE: LazyLock<Sender<Box<dyn Send>>> = LazyLock::new(|| {
    let (sender, receiver) = channel();
    let thread = thread::Builder::new().name("bloomrange_free".into());
    drop(thread.spawn(|| receiver.into_iter().for_each(drop)));
    sender
});

impl Loader {
    pub fn allow_deferred_drops(&mut self) {
        IS_MAIN_THREAD.set(true);
    }
}

/// Above `maxmemory` it frees at once: eviction goes on until it has seen memory come back, and
/// would otherwise take more keys than it needs.
pub fn drop_in_background(value: impl Send + 'static) {
    // SAFETY: takes no arguments, and is only called on the main thread.
    if IS_MAIN_THREAD.get() && unsafe { api!(RedisModule_GetUsedMemoryRatio)() } < 1.0 {
        drop(GARBAGE.send(Box::new(value)));
    }
}
