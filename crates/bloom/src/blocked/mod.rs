//! The blocked layout: an item's bits lie in a few 64-byte lines.

mod budget;
mod probes;
mod sizing;

pub use probes::Blocked;
