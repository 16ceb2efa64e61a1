//! Many items in one argument, as `BF.BULKADD` and `BF.BULKEXISTS` take them.

use std::ops::ControlFlow;

use bloomrange_base::{Error, Result, Word};
use memchr::memchr_iter;
use wide::u8x32;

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
    pub fn for_each_batch(&self, mut work: impl FnMut(&[&[u8]]) -> ControlFlow<()>) {
        let mut batch = Vec::with_capacity(self.items.min(BATCH));
        let mut rest = self.bytes;
        while !rest.is_empty() {
            batch.clear();
            rest = match self.width {
                Some(width) => {
                    batch.extend(rest.chunks_exact(width).take(BATCH));
                    &rest[batch.len() * width..]
                }
                None => take_lines(rest, &mut batch),
            };
            if work(&batch).is_break() {
                return;
            }
        }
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

/// Fills the batch with lines, and returns what is left. One comparison finds all the line ends in
/// a block: a search for each short line would cost as much as the filter does.
fn take_lines<'a>(bytes: &'a [u8], batch: &mut Vec<&'a [u8]>) -> &'a [u8] {
    const BLOCK: usize = 32;
    let (blocks, tail) = bytes.as_chunks::<BLOCK>();
    let mut padded_tail = [0; BLOCK];
    padded_tail[..tail.len()].copy_from_slice(tail);
    let mut start = 0;
    for (index, block) in blocks.iter().chain([&padded_tail]).enumerate() {
        let mut ends = u8x32::from_array(*block)
            .simd_eq(u8x32::splat(b'\n'))
            .to_bitmask();
        while ends != 0 {
            let end = index * BLOCK + ends.trailing_zeros() as usize;
            let line = &bytes[start..end];
            batch.push(line.strip_suffix(b"\r").unwrap_or(line));
            (start, ends) = (end + 1, ends & (ends - 1));
            if batch.len() == BATCH {
                return &bytes[start..];
            }
        }
    }
    batch.extend(Some(&bytes[start..]).filter(|unended| !unended.is_empty()));
    &[]
}
