//! Top-k: the items that came most often, by the HeavyKeeper algorithm.
//!
//! An item has one cell in each row. A cell counts for one item at a time, known by its fingerprint.
//! Any other item that lands there may lower the count, with a chance that falls as the count
//! grows, and takes the cell at zero. A heap keeps the names of the `k` items with the best counts.

mod codec;
mod decay;
mod heap;
mod sketch;
pub mod syntax;

pub use sketch::{Shape, TopK};
