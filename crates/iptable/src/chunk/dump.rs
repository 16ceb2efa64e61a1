//! Dumping a table a chunk at a time, while it may change.

use std::collections::VecDeque;

use bloomrange_base::Chunk;
use foldhash::HashMap;

use super::format::{CURSOR_FINISHED, ChunkError, Ending};
use super::write::write;
use crate::dumps::Sent;
use crate::range::Range;
use crate::table::Table;

const REMEMBERED: usize = 8192;

/// Where the latest cursors left off. A cursor is an integer, as a filter's is, and has no room for
/// two IPv6 addresses. The server keeps one of these outside its keys, so a dump changes no value.
#[derive(Default)]
pub struct Bookmarks(VecDeque<Bookmark>);

struct Bookmark {
    table: u64,
    cursor: u64,
    last: Range,
}

impl Bookmarks {
    pub const fn new() -> Self {
        Self(VecDeque::new())
    }

    /// The chunk after `cursor` (at first 0), or `None` after the last.
    ///
    /// Chunks go in address order. So a range that is there throughout is dumped once, with fields
    /// and an expiry that it had together.
    pub fn dump(&mut self, table: &Table, cursor: u64) -> Result<Option<Chunk>, ChunkError> {
        let dumps = &table.records.dumps;
        let identity = dumps.identity;
        let mut newest_first = self.0.iter().rev();
        let after = match cursor {
            0 => None,
            _ if cursor >> 33 != 0 && cursor & CURSOR_FINISHED != 0 => return Ok(None),
            _ => {
                let mark =
                    newest_first.find(|mark| (mark.table, mark.cursor) == (identity, cursor));
                Some(mark.ok_or(ChunkError::UnknownCursor)?.last)
            }
        };
        let mut sent = after.map_or_else(|| Some(Sent::default()), |_| dumps.resume(cursor));
        let (fields, mut own) = (|id| table.records.fields(id), HashMap::default());
        let known = sent.as_ref().map_or(0, Sent::len);
        let number = |id| match &mut sent {
            Some(sent) => sent.number(id, || fields(id)),
            None => {
                let next = own.len() as u32;
                Some(*own.entry(id).or_insert(next)).filter(|&number| number != next)
            }
        };
        let rows = &mut table.rows_after(after).peekable();
        let (chunk, last) = write(cursor, rows, (known, number), fields, Ending::Finished);
        if let Some((family, row)) = last {
            if let Some(sent) = sent {
                dumps.suspend(chunk.cursor, sent);
            }
            if self.0.len() == REMEMBERED {
                self.0.pop_front();
            }
            let last = Range::unchecked(family, row.first, row.last);
            self.0.push_back(Bookmark {
                table: identity,
                cursor: chunk.cursor,
                last,
            });
        }
        Ok(Some(chunk))
    }
}
