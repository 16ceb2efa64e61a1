//! Building a table from chunks. A chunk is checked whole before any of it is applied.

use super::read::{Contents, Frame};
use super::{Chunk, ChunkError, Ending, snapshot};
use crate::layers::Stacker;
use crate::run::Row;
use crate::{Defragmenter, Family, Limits, Range, Table, WriteError};

/// What a key holds: a table, or the part of one that has arrived. Never empty of ranges.
#[derive(Clone, Default)]
pub struct Stored {
    table: Table,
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
    /// Starts a load. An RDB file keeps no cursors, so `cursor` is checked only if given.
    pub fn from_first_chunk(
        cursor: Option<i64>,
        data: &[u8],
        limits: &Limits,
    ) -> Result<Self, ChunkError> {
        let mut stored = Self {
            table: Table::default(),
            unfinished: Some(Box::default()),
        };
        stored.load_chunk(cursor, data, limits).map(|()| stored)
    }

    /// Takes the next chunk. On an error nothing has changed.
    pub fn load_chunk(
        &mut self,
        cursor: Option<i64>,
        data: &[u8],
        limits: &Limits,
    ) -> Result<(), ChunkError> {
        let progress = self.unfinished.as_mut().ok_or(ChunkError::AlreadyLoaded)?;
        let frame = Frame::open(data, limits)?;
        if cursor.is_some_and(|cursor| cursor as u64 != frame.cursor) {
            return Err(ChunkError::WrongCursor);
        }
        match progress.cursor {
            expected if expected == frame.previous => {}
            0 => return Err(ChunkError::NotFirst),
            _ => return Err(ChunkError::OutOfOrder),
        }
        let contents = frame.contents(limits)?;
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
            .check_room(contents.records().len(), names, limits)?;
        let mut stacker = progress.stacker.clone();
        let mut layers = Vec::with_capacity(contents.rows.len());
        for range in contents.rows.iter().map(range) {
            if *layers.push_mut(stacker.place(range)) >= limits.loaded_depth {
                return Err(WriteError::TooDeep {
                    range,
                    limit: limits.loaded_depth,
                }
                .into());
            }
        }

        progress.stacker = stacker;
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

    /// See [`Table::memory`].
    pub fn memory(&self) -> usize {
        self.table.memory()
    }

    /// See [`Table::defragment`].
    pub fn defragment(&mut self, cursor: u64, defragmenter: &mut impl Defragmenter) -> Option<u64> {
        self.table.defragment(cursor, defragmenter)
    }
}

/// Nothing is freed during a load, so the table numbers its records as the chain does: in order of
/// first use. An unfinished load therefore needs no dictionary saved with it.
fn apply(table: &mut Table, contents: &Contents<'_>, layers: &[usize]) {
    let (mut new_records, mut ids) = (contents.records(), Vec::new());
    let mut by_layer: [Vec<Vec<Row>>; 2] = Default::default();
    for (&(family, row), &layer) in contents.rows.iter().zip(layers) {
        let id = match row.value.checked_sub(contents.known_records.into()) {
            None => Some(row.value as u32),
            Some(local) => ids.get(local as usize).copied(),
        };
        let id = match id {
            Some(id) => {
                table.records.records.retain(id);
                id
            }
            None => *ids.push_mut(
                table
                    .records
                    .acquire(new_records.next().unwrap_or_default()),
            ),
        };
        let layers = &mut by_layer[family as usize];
        if layers.len() <= layer {
            layers.resize_with(layer + 1, Vec::new);
        }
        layers[layer].push(Row {
            value: id.into(),
            ..row
        });
    }
    for (family, layers) in Family::BOTH.into_iter().zip(by_layer) {
        for (layer, rows) in layers.iter().enumerate() {
            table.extend(family, layer, rows);
        }
    }
}
