//! The subcommands.

mod batches;
pub mod copy;
pub mod export;
pub mod filter;
pub mod import;
pub mod lookup;

use std::fmt;
use std::io::{self, Write};

use anyhow::{Context, Result};

/// Whoever read standard output has gone, as `head` does.
#[derive(Debug)]
pub struct OutputClosed;

impl fmt::Display for OutputClosed {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("standard output was closed")
    }
}

impl std::error::Error for OutputClosed {}

/// Writes whole lines of results to standard output, and empties the buffer.
fn print(results: &mut Vec<u8>) -> Result<()> {
    let written = io::stdout().write_all(results);
    results.clear();
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(OutputClosed.into()),
        written => written.context("cannot write to standard output"),
    }
}
