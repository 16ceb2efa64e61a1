//! Text for people.

use std::fmt::Display;
use std::io::Write;

pub use bloomrange_import::show::{argument, byte_bar, counted, escaped, listed, quoted};

/// Writes a line to standard error. Unlike `eprintln!`, it survives a closed pipe.
pub fn message(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{text}");
}
