//! What bloomrange's data types share. Nothing here calls a server.
//!
//! A data type implements [`Value`], and gets all that it needs from outside through traits: a
//! [`Limit`] to ask before it allocates, an [`RdbWriter`] and an [`RdbReader`] to be stored with,
//! and a [`Defragmenter`]. The host crate implements those on a real server. Tests and fuzz targets
//! use the plain ones that stand beside each trait.

mod args;
mod bytes;
pub mod catalog;
pub mod chunk;
mod defrag;
pub mod dump;
mod error;
mod hints;
mod limit;
mod prefetch;
mod rdb;
pub mod upload;
mod value;

pub use args::{Args, Word, with_loose_integers};
pub use bytes::{AlignedBytes, LINE_BYTES, unite, zeroed};
pub use catalog::StoredType;
pub use chunk::Chunk;
pub use defrag::{Defragmenter, Reallocate};
pub use error::{Error, Result, quoted};
pub use hints::Hints;
pub use limit::{AtMost, Limit, NoMemory, Unlimited};
pub use prefetch::{prefetch, prefetch_address};
pub use rdb::{RdbReader, RdbWriter};
pub use value::Value;
