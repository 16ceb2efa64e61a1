//! Opens files and standard input, with a progress bar.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::source::Source;
use super::unpack::{Visit, unpack};
use crate::show::{argument, byte_bar};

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

/// Visits each file, decompressed, and each member of an archive but the hidden ones, which macOS
/// packs beside the user's own. No path, or `-`, is standard input.
pub fn each_source(paths: &[PathBuf], progress: ProgressBars, visit: Visit) -> Result<()> {
    each_file(paths, progress, &mut |file| {
        unpack(file, &mut |source| match source.is_hidden() {
            true => Ok(()),
            false => visit(source),
        })
    })
}

/// Visits each file as it is.
pub fn each_file(paths: &[PathBuf], progress: ProgressBars, visit: Visit) -> Result<()> {
    let standard_input = [PathBuf::from("-")];
    let paths = if paths.is_empty() {
        &standard_input
    } else {
        paths
    };
    paths
        .iter()
        .try_for_each(|path| visit(open(path, progress)?))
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
