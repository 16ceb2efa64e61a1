//! Many items in one argument, as `BF.BULKADD` and `BF.BULKEXISTS` take them.

use std::ops::ControlFlow;

use memchr::memchr_iter;

use crate::args::Word;
use crate::error::{Error, Result};

/// A call this large holds the server for about a quarter of a second.
const MAX_ITEMS: usize = 1 << 24;
/// A multiple of 8, so that each batch's answers start a byte of the reply.
pub const BATCH: usize = 1024;

pub struct Payload<'a> {
    bytes: &'a [u8],
    /// `None` for lines.
    width: Option<usize>,
    pub items: usize,
}

impl<'a> Payload<'a> {
    /// From `LINES payload` or `WIDTH n payload`.
    pub fn parse<T: Word>(args: &'a [T]) -> Result<Self> {
        let payload = match args {
            [mode, bytes] if mode.is("LINES") => {
                let bytes = bytes.as_ref();
                let unended = bytes.last().is_some_and(|&last| last != b'\n');
                Self {
                    bytes,
                    width: None,
                    items: memchr_iter(b'\n', bytes).count() + usize::from(unended),
                }
            }
            [mode, width, bytes] if mode.is("WIDTH") => {
                let width = width
                    .within(1..=usize::MAX)
                    .ok_or("ERR WIDTH takes a number of bytes above zero")?;
                let (bytes, length) = (bytes.as_ref(), bytes.as_ref().len());
                if length % width != 0 {
                    return Err(format!(
                        "ERR {length} bytes are not a whole number of items of WIDTH {width}"
                    )
                    .into());
                }
                Self {
                    bytes,
                    width: Some(width),
                    items: length / width,
                }
            }
            [] | [_] => return Err(Error::Arity),
            _ => return Err("ERR expected LINES payload, or WIDTH n payload".into()),
        };
        match payload.items {
            ..=MAX_ITEMS => Ok(payload),
            items => Err(format!(
                "ERR {items} items are more than the {MAX_ITEMS} that one call takes"
            )
            .into()),
        }
    }

    /// Calls `work` with the items, `BATCH` at a time, until it breaks.
    pub fn for_each_batch(&self, work: impl FnMut(&[&[u8]]) -> ControlFlow<()>) {
        match self.width {
            Some(width) => self.in_batches(self.bytes.chunks_exact(width), work),
            None => self.in_batches(self.lines(), work),
        }
    }

    fn in_batches(
        &self,
        mut items: impl Iterator<Item = &'a [u8]>,
        mut work: impl FnMut(&[&[u8]]) -> ControlFlow<()>,
    ) {
        let mut batch = Vec::with_capacity(self.items.min(BATCH));
        loop {
            batch.clear();
            batch.extend(items.by_ref().take(BATCH));
            if batch.is_empty() || work(&batch).is_break() {
                return;
            }
        }
    }

    fn lines(&self) -> impl Iterator<Item = &'a [u8]> {
        let (bytes, mut start) = (self.bytes, 0);
        let mut ends = memchr_iter(b'\n', bytes);
        (0..self.items).map(move |_| {
            let Some(end) = ends.next() else {
                return &bytes[start..];
            };
            let line = &bytes[std::mem::replace(&mut start, end + 1)..end];
            line.strip_suffix(b"\r").unwrap_or(line)
        })
    }

    /// A payload of just the first items; there must be more than that.
    pub fn first(&self, items: usize) -> &'a [u8] {
        let length = match self.width {
            Some(width) => items * width,
            None => memchr_iter(b'\n', self.bytes)
                .take(items)
                .last()
                .map_or(0, |end| end + 1),
        };
        &self.bytes[..length]
    }
}
