//! Results go to standard output, and messages to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::{Context, Result};

/// Whoever read standard output has gone, as `head` does.
#[derive(Debug, thiserror::Error)]
#[error("standard output was closed")]
pub struct OutputClosed;

/// Writes whole lines of results, and empties the buffer.
pub fn print(results: &mut Vec<u8>) -> Result<()> {
    let written = io::stdout().write_all(results);
    results.clear();
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(OutputClosed.into()),
        written => written.context("cannot write to standard output"),
    }
}

/// [`print`], once enough has gathered to be worth a write.
pub fn print_if_full(results: &mut Vec<u8>) -> Result<()> {
    match results.len() >= 256 << 10 {
        true => print(results),
        false => Ok(()),
    }
}

/// Writes a line to standard error. Unlike `eprintln!`, it survives a closed pipe.
pub fn message(text: impl Display) {
    use io::IsTerminal;
    // On a terminal, a progress bar may be in the way.
    let erase = if io::stderr().is_terminal() {
        "\r\x1b[K"
    } else {
        ""
    };
    let _ = io::stderr().write_all(format!("{erase}{text}\n").as_bytes());
}
