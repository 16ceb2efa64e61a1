//! A table from IP ranges to records. Knows no Redis, and takes the time as an argument.
//!
//! - [`Address`], [`Range`] and [`Spelling`] read and print addresses.
//! - [`Table`] is the table in memory.
//! - [`Builder`] makes a table's chunks from rows, [`Bookmarks`] makes them from a live table, and
//!   [`Stored`] loads and saves them.

mod address;
mod builder;
mod chunk;
mod heap;
mod layers;
mod limits;
mod parse;
mod pool;
mod range;
mod records;
mod run;
mod table;
mod text;
mod varint;

pub use address::{Address, Family};
pub use builder::{Builder, Built, RecordId, Summary};
pub use chunk::{Bookmarks, Chunk, ChunkError, Stored};
pub use heap::Defragmenter;
pub use limits::{Limits, MAX_EXPIRY, WriteError};
pub use parse::{ParseError, Spelling};
pub use range::Range;
pub use records::{EXPIRES_AT_FIELD, Field, Fields, RANGE_FIELD};
pub use table::{Counts, Entry, Table};
pub use text::RangeText;
