//! A table from IP ranges to records. Knows no Redis, and takes the time as an argument.
//!
//! - [`Address`], [`Range`] and [`Spelling`] read and print addresses.
//! - [`Table`] is the table in memory.
//! - [`Builder`] makes a table's chunks from rows, [`Bookmarks`] makes them from a live table, and
//!   [`Stored`] loads and saves them.
//! - [`syntax`] reads the commands' arguments.
//!
//! docs/design-ip-tables.md explains how the parts fit.

mod address;
mod builder;
mod bulk;
mod chunk;
mod dumps;
mod entry;
mod heap;
mod layers;
mod limits;
mod lookup;
mod numbering;
mod parse;
mod parse_error;
mod pool;
mod range;
mod record;
mod records;
mod run;
mod selection;
mod stacker;
pub mod syntax;
mod table;
mod tally;
mod text;
mod timeline;
mod value;
mod varint;

pub use address::{Address, Family};
pub use builder::{Builder, Built, RecordId, Summary};
pub use bulk::{BulkError, Framing, MAX_BULK_ADDRESSES, MAX_BULK_REPLY};
pub use chunk::{Bookmarks, ChunkError, Stored};
pub use entry::{Entry, Fields};
pub use limits::{CLIENT, MAX_EXPIRY, MAX_NAMES, WriteError, check_record};
pub use lookup::Search;
pub use parse::Spelling;
pub use parse_error::ParseError;
pub use range::Range;
pub use record::{EXPIRES_AT_FIELD, Field, RANGE_FIELD};
pub use selection::Selection;
pub use table::Table;
pub use tally::Counts;
pub use text::RangeText;
