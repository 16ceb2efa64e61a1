//! Delimited text: lists, CSV and their kin.
//!
//! A [`Sample`] of the first rows shows the separator. From it, `infer` works out the file's
//! `Structure`, and `reader` then reads every row by that.

mod ambiguity;
mod completeness;
mod header;
mod infer;
mod layout;
mod layouts;
mod reader;
mod sample;
mod scanner;
mod structure;

pub use layouts::format_names;
pub use reader::read;
pub use sample::{Sample, names};
pub use scanner::Scanner;
