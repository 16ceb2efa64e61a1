//! Starting a fetch before the key has been found.
//!
//! One lookup in a large value waits on memory for longer than the rest of its command takes. So a
//! command leaves a hint of where the value's array was. The next command on that key prefetches
//! from there, while the server looks the key up. A hint may be stale, so it is never used to read.

use std::cell::Cell;

const SLOTS: usize = 16;

/// Keys that share a slot cost each other only the early start.
pub struct Hints<H>([Cell<Option<H>>; SLOTS]);

impl<H: Copy> Hints<H> {
    pub const fn empty() -> Self {
        Self([const { Cell::new(None) }; SLOTS])
    }

    /// Where the key with this name keeps its hint.
    #[inline]
    pub fn of(&self, name: &[u8]) -> &Cell<Option<H>> {
        &self.0[(name.len() + name.last().copied().map_or(0, usize::from)) % SLOTS]
    }
}
