//! A filter in chunks: giving them, and putting it together from them.

use bloomrange_base::{Chunk, Limit};

use super::chunk_error::ChunkError;
use super::classic::codec;
use super::filter::{Body, Filter};
use super::nested::chunks::{self, Dump};

/// A filter whose chunks have not all arrived. It answers no questions.
pub struct Upload {
    /// `None` once the last chunk has taken it.
    pub(super) filter: Option<Filter>,
    /// Only our format has one.
    pub(super) dump: Option<Dump>,
    pub(super) received: u64,
}

pub enum Progress {
    Partial(Upload),
    Whole(Filter),
}

impl Filter {
    /// The chunk after the one with this cursor; 0 gives the first. It fails if a write between two
    /// calls could have left an item out of the copy.
    pub fn dump(&self, cursor: u64) -> Result<Option<Chunk>, ChunkError> {
        match &self.0 {
            Body::Nested(filter) => chunks::scan(filter, cursor),
            Body::Classic(filter) => codec::scan(filter, cursor),
        }
    }

    /// RedisBloom takes chunks into a filter that is already in use, so its replication stream
    /// may hold them: a full sync in the middle of a load sends half a filter as a whole one.
    pub fn patch_classic(&mut self, cursor: u64, data: &[u8]) -> Result<(), ChunkError> {
        match &mut self.0 {
            Body::Nested(_) => Err(ChunkError::Stray),
            Body::Classic(filter) => codec::fill(filter, None, cursor, data).map(drop),
        }
    }

    /// The chunks that carry its bytes as far as `end`.
    pub(super) fn chunks_up_to(&self, dump: Option<Dump>, end: u64) -> impl Iterator<Item = Chunk> {
        let (nested, classic) = match &self.0 {
            Body::Nested(filter) => {
                let dump = dump.unwrap_or_else(|| Dump::of(filter));
                (Some(chunks::up_to(filter, dump, end)), None)
            }
            Body::Classic(filter) => (None, Some(codec::up_to(filter, end))),
        };
        (nested.into_iter().flatten()).chain(classic.into_iter().flatten())
    }
}

impl Upload {
    pub fn is_header(cursor: u64, data: &[u8]) -> bool {
        cursor == codec::HEADER_CURSOR || chunks::is_first(cursor, data)
    }

    pub fn begin(cursor: u64, data: &[u8], limit: &impl Limit) -> Result<Progress, ChunkError> {
        let (body, dump, received) = if cursor == codec::HEADER_CURSOR {
            (Body::Classic(codec::begin(data, limit)?), None, 0)
        } else {
            let (filter, dump, received) = chunks::begin(cursor, data, limit)?;
            (Body::Nested(filter), Some(dump), received)
        };
        let filter = Filter(body);
        Ok(if dump.is_some_and(|dump| received == dump.length) {
            Progress::Whole(filter)
        } else {
            Progress::Partial(Self {
                filter: Some(filter),
                dump,
                received,
            })
        })
    }

    /// Takes the next chunk, or changes nothing. The last gives the filter, and leaves this empty.
    pub fn push(&mut self, cursor: u64, data: &[u8]) -> Result<Option<Filter>, ChunkError> {
        let length = match (&mut self.filter, self.dump) {
            (Some(Filter(Body::Nested(filter))), Some(dump)) => {
                self.received = chunks::push(filter, dump, self.received, cursor, data)?;
                dump.length
            }
            (Some(Filter(Body::Classic(filter))), _) => {
                self.received = codec::fill(filter, Some(self.received), cursor, data)?;
                codec::length(filter)
            }
            _ => return Err(ChunkError::Stray),
        };
        Ok(self.filter.take_if(|_| self.received == length))
    }
}
