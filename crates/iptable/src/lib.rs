//! A table from IP ranges to records. Knows no Redis, and takes the time as an argument.

mod address;
mod parse;
mod range;
mod text;

pub use address::{Address, Family};
pub use parse::{ParseError, Spelling};
pub use range::Range;
pub use text::RangeText;
