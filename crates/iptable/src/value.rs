//! The `br-ranges` type: how a server saves, loads, copies and weighs what a key holds.

use bloomrange_base::catalog::IP_TABLE;
use bloomrange_base::{
    Chunk, Defragmenter, Limit, RdbReader, RdbWriter, Result, StoredType, Unlimited, Value,
};

use crate::chunk::Stored;
use crate::table::Table;

/// In an RDB value it precedes each chunk, and [`end_mark`] follows the last.
const CHUNK_FOLLOWS: u64 = 1;

fn end_mark(stored: &Stored) -> u64 {
    if stored.table().is_some() { 0 } else { 2 }
}

impl Value for Stored {
    const TYPES: &'static [&'static StoredType] = &[&IP_TABLE];

    fn save(&self, rdb: &mut impl RdbWriter) {
        for chunk in self.chunks() {
            rdb.unsigned(CHUNK_FOLLOWS);
            rdb.bytes(&chunk.data);
        }
        rdb.unsigned(end_mark(self));
    }

    /// `limit` bounds only memory, so that any table that exists can be moved by `RESTORE`.
    fn load(
        rdb: &mut impl RdbReader,
        _: &StoredType,
        version: u32,
        limit: &impl Limit,
    ) -> Result<Self> {
        if version != IP_TABLE.version {
            return Err(format!("version {version} needs a newer bloomrange").into());
        }
        let (mut stored, mut mark) = (Self::awaiting_chunks(), rdb.unsigned()?);
        let has_chunks = mark == CHUNK_FOLLOWS;
        while mark == CHUNK_FOLLOWS {
            let data = rdb.bytes()?;
            limit.admit(stored.memory(), data.len() as u64)?;
            (stored.load_chunk(None, &data, &Unlimited)).map_err(|cause| cause.to_string())?;
            mark = rdb.unsigned()?;
        }
        if !has_chunks || mark != end_mark(&stored) {
            return Err("a chunk is missing".into());
        }
        Ok(stored)
    }

    fn chunks(&self) -> impl Iterator<Item = Chunk> {
        Stored::chunks(self)
    }

    fn digest(&self, mut digest: impl FnMut(&[u8])) {
        self.chunks().for_each(|chunk| digest(&chunk.data));
    }

    #[inline]
    fn memory(&self) -> u64 {
        self.table.memory() as u64
    }

    fn try_clone(&self) -> Option<Self> {
        Some(self.clone())
    }

    fn defragment(&mut self, cursor: u64, defragmenter: &mut impl Defragmenter) -> Option<u64> {
        self.table.defragment(cursor, defragmenter)
    }

    /// Nothing may be freed during a load, which relies on the numbers of its records.
    #[inline]
    fn next_expiry(&self) -> Option<u64> {
        self.table().and_then(Table::next_expiry)
    }
}
