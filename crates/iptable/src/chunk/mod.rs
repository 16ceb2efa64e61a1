//! The stored format: a table as a chain of chunks, in address order. RDB files, AOF rewrites,
//! DUMP, SCANDUMP and the importer all write it, and [`Stored`] alone reads it. It says nothing of
//! layers, leaves or record numbers in memory. docs/design-ip-tables.md gives it byte by byte.

mod dump;
mod format;
mod load;
mod read;
mod write;

pub use dump::Bookmarks;
pub use format::ChunkError;
pub use load::Stored;
pub(crate) use write::{Item, snapshot};
