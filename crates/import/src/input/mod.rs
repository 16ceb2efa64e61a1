//! From paths to the bytes of each file: standard input, compression and archives.

mod compression;
mod open;
mod source;
mod unpack;

pub use open::{ProgressBars, each_file, each_source};
pub use source::{Source, read_to_end};
pub use unpack::unpack;
