//! From paths to lines of text: files, standard input, archives and encodings.

mod lines;
mod unpack;

use std::fs::File;
use std::io::{self, Cursor, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::show::{argument, byte_bar};
pub use lines::{Line, Lines};

/// One file's bytes, out of any archive that held them.
pub struct Source<'a> {
    /// Escaped, ready to print.
    pub name: String,
    /// Its own name, without folders, if it is a member of an archive.
    pub member: Option<String>,
    bytes: Box<dyn Read + 'a>,
    peeked: Vec<u8>,
}

impl<'a> Source<'a> {
    fn new(name: String, bytes: impl Read + 'a) -> Self {
        Self {
            name,
            member: None,
            bytes: Box::new(bytes),
            peeked: Vec::new(),
        }
    }

    /// Reads no further than the first byte that differs, so a slow pipe is not kept waiting.
    fn starts_with(&mut self, magic: &[u8]) -> io::Result<bool> {
        for (index, byte) in magic.iter().enumerate() {
            if self.peek(index + 1)?.get(index) != Some(byte) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// At least the first `length` bytes, or all of a shorter file.
    pub fn peek(&mut self, length: usize) -> io::Result<&[u8]> {
        let missing = length.saturating_sub(self.peeked.len()) as u64;
        let mut more = self.bytes.by_ref().take(missing);
        more.read_to_end(&mut self.peeked)?;
        Ok(&self.peeked)
    }

    pub fn into_reader(self) -> impl Read + 'a {
        Cursor::new(self.peeked).chain(self.bytes)
    }
}

/// Whether reading shows a progress bar on a terminal.
#[derive(Clone, Copy, PartialEq)]
pub enum ProgressBars {
    Shown,
    Hidden,
}

impl ProgressBars {
    /// For commands that print as they read: a bar would be drawn through their results.
    pub fn unless_printing_to_terminal() -> Self {
        if io::stdout().is_terminal() {
            Self::Hidden
        } else {
            Self::Shown
        }
    }
}

/// Visits each file, and each member of an archive. No path, or `-`, is standard input.
pub fn each_source(
    paths: &[PathBuf],
    progress: ProgressBars,
    visit: &mut dyn FnMut(Source) -> Result<()>,
) -> Result<()> {
    let standard_input = [PathBuf::from("-")];
    let paths = if paths.is_empty() {
        &standard_input
    } else {
        paths
    };
    paths
        .iter()
        .try_for_each(|path| unpack::unpack(open(path, progress)?, 0, visit))
}

fn open(path: &Path, progress: ProgressBars) -> Result<Source<'static>> {
    let (name, bytes, length): (_, Box<dyn Read>, _) = if path == Path::new("-") {
        ("standard input".to_owned(), Box::new(io::stdin()), None)
    } else {
        let name = argument(path.as_os_str().as_encoded_bytes());
        let file = File::open(path).with_context(|| format!("cannot open {name}"))?;
        let length = file.metadata().ok().filter(|about| about.is_file());
        (name, Box::new(file), length.map(|about| about.len()))
    };
    let typed = length.is_none() && io::stdin().is_terminal();
    Ok(if progress == ProgressBars::Hidden || typed {
        Source::new(name, bytes)
    } else {
        let bar = byte_bar(format!("reading {name}"), length);
        Source::new(name, bar.wrap_read(bytes))
    })
}
