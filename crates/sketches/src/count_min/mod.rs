//! Count-min sketches: about how often each item came.
//!
//! An item has one counter in each row, which it shares with other items. Adding raises them all,
//! so the least of them is an estimate that is never too low.

mod codec;
mod merge;
mod sketch;
pub mod syntax;

pub use merge::Term;
pub use sketch::CountMin;
