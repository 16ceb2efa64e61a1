//! Building a table from chunks. A chunk is checked whole before any of it is applied.

use bloomrange_base::{Chunk, Limit};

use super::format::{ChunkError, Ending};
use super::read::{Contents, Frame};
use super::write::snapshot;
use crate::address::Family;
use crate::limits::{MAX_LOADED_DEPTH, WriteError};
use crate::range::Range;
use crate::run::Row;
use crate::stacker::Stacker;
use crate::table::Table;

/// What a key holds: a table, or the part of one that has arrived. Never empty of ranges.
#[derive(Clone, Default)]
pub struct Stored {
    pub(crate) table: Table,
    unfinished: Option<Box<Progress>>,
}

#[derive(Clone, Default)]
struct Progress {
    /// What the next chunk must name as the one before it.
    cursor: u64,
    last: Option<Range>,
    stacker: Stacker,
}

impl From<Table> for Stored {
    fn from(table: Table) -> Self {
        Self {
            table,
            unfinished: None,
        }
    }
}

impl Stored {
    /// It is no value for a key until it has taken a chunk.
    pub(crate) fn awaiting_chunks() -> Self {
        Self {
            table: Table::default(),
            unfinished: Some(Box::default()),
        }
    }

    /// Starts a load. An RDB file keeps no cursors, so `cursor` is checked only if given.
    pub fn from_first_chunk(
        cursor: Option<u64>,
        data: &[u8],
        limit: &impl Limit,
    ) -> Result<Self, ChunkError> {
        let mut stored = Self::awaiting_chunks();
        stored.load_chunk(cursor, data, limit).map(|()| stored)
    }

    /// Takes the next chunk. On an error nothing has changed.
    pub fn load_chunk(
        &mut self,
        cursor: Option<u64>,
        data: &[u8],
        limit: &impl Limit,
    ) -> Result<(), ChunkError> {
        let progress = self.unfinished.as_mut().ok_or(ChunkError::AlreadyLoaded)?;
        let frame = Frame::open(data, limit)?;
        if cursor.is_some_and(|cursor| cursor != frame.cursor) {
            return Err(ChunkError::WrongCursor);
        }
        match progress.cursor {
            expected if expected == frame.previous => {}
            0 => return Err(ChunkError::NotFirst),
            _ => return Err(ChunkError::OutOfOrder),
        }
        let contents = frame.contents(limit)?;
        let range = |&(family, row): &(Family, Row)| Range::unchecked(family, row.first, row.last);
        let follows = match contents.rows.first() {
            Some(first) => progress.last < Some(range(first)),
            None => progress.last.is_some(),
        };
        if !follows || contents.known_records as usize > self.table.distinct_records() {
            return Err(ChunkError::Damaged);
        }
        let names = contents.names.iter().copied();
        self.table
            .records
            .check_room(contents.records().len(), names, limit)?;
        // The depth limit keeps a copy small. Without one there is nothing to undo.
        let undo = limit.binds().then(|| progress.stacker.clone());
        let mut layers = Vec::with_capacity(contents.rows.len());
        for range in contents.rows.iter().map(range) {
            if *layers.push_mut(progress.stacker.place(range)) >= MAX_LOADED_DEPTH
                && let Some(undo) = undo
            {
                let limit = MAX_LOADED_DEPTH;
                progress.stacker = undo;
                return Err(WriteError::TooDeep { range, limit }.into());
            }
        }

        progress.last = contents.rows.last().map(range).or(progress.last);
        match frame.ending {
            Ending::More => progress.cursor = frame.cursor,
            Ending::Resume(cursor) => progress.cursor = cursor,
            Ending::Finished => self.unfinished = None,
        }
        apply(&mut self.table, &contents, &layers);
        Ok(())
    }

    /// `None` until the last chunk has arrived.
    #[inline]
    pub fn table(&self) -> Option<&Table> {
        self.unfinished.is_none().then_some(&self.table)
    }

    pub fn table_mut(&mut self) -> Option<&mut Table> {
        self.unfinished.is_none().then_some(&mut self.table)
    }

    /// Chunks that make this again, unfinished if it is. They depend only on the ranges, expiry
    /// times and fields, so they also serve as a digest.
    pub fn chunks(&self) -> impl Iterator<Item = Chunk> {
        let resume = self.unfinished.as_ref().map(|progress| progress.cursor);
        snapshot(
            self.table.rows_after(None),
            |id| self.table.records.fields(id),
            resume,
        )
    }
}

/// Nothing is freed during a load, so the table numbers its records as the chain does: in order of
/// first use. An unfinished load therefore needs no dictionary saved with it.
fn apply(table: &mut Table, contents: &Contents<'_>, layers: &[usize]) {
    let (mut new_records, mut ids) = (contents.records(), Vec::new());
    let mut placed = Vec::with_capacity(layers.len());
    for (&(family, row), &layer) in contents.rows.iter().zip(layers) {
        let known = match row.value.checked_sub(contents.known_records) {
            None => Some(row.value),
            Some(local) => ids.get(local as usize).copied(),
        };
        let value = match known {
            Some(id) => table.records.records.retain(id),
            None => *ids.push_mut(
                table
                    .records
                    .acquire(new_records.next().unwrap_or_default()),
            ),
        };
        placed.push(((family, layer), Row { value, ..row }));
    }
    placed.sort_by_key(|&(place, _)| place);
    let mut rows = Vec::with_capacity(placed.len());
    for same_layer in placed.chunk_by(|a, b| a.0 == b.0) {
        let (family, layer) = same_layer[0].0;
        rows.clear();
        rows.extend(same_layer.iter().map(|&(_, row)| row));
        table.extend(family, layer, &rows);
    }
}
