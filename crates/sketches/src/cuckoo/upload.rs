//! A filter in chunks: giving them, and putting it together from them.

use bloomrange_base::upload::Chunked;
use bloomrange_base::{Chunk, Limit, StoredType, catalog};

use super::chunk_error::ChunkError;
use super::classic::codec;
use super::filter::{Body, Filter};
use super::nested::chunks::{self, Dump};

#[derive(Clone, Copy)]
pub struct Progress {
    /// Only our format has one.
    dump: Option<Dump>,
    received: u64,
}

impl Progress {
    pub(super) const WHOLE: Self = Self {
        dump: None,
        received: u64::MAX,
    };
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
}

impl Chunked for Filter {
    const UPLOAD: &'static [&'static StoredType] = &[&catalog::CUCKOO_UPLOAD];

    type Progress = Progress;
    type Error = ChunkError;

    fn is_header(cursor: u64, data: &[u8]) -> bool {
        cursor == codec::HEADER_CURSOR || chunks::is_first(cursor, data)
    }

    fn begin(cursor: u64, data: &[u8], limit: &impl Limit) -> Result<(Self, Progress), ChunkError> {
        let (body, dump, received) = if cursor == codec::HEADER_CURSOR {
            (Body::Classic(codec::begin(data, limit)?), None, 0)
        } else {
            let (filter, dump, received) = chunks::begin(cursor, data, limit)?;
            (Body::Nested(filter), Some(dump), received)
        };
        Ok((Self(body), Progress { dump, received }))
    }

    fn fill(
        &mut self,
        Progress { dump, received }: Progress,
        cursor: u64,
        data: &[u8],
        _limit: &impl Limit,
    ) -> Result<Progress, ChunkError> {
        let received = match (&mut self.0, dump) {
            (Body::Nested(filter), Some(dump)) => {
                chunks::push(filter, dump, received, cursor, data)
            }
            (Body::Nested(_), None) => Err(ChunkError::Stray),
            (Body::Classic(filter), _) => codec::fill(filter, Some(received), cursor, data),
        }?;
        Ok(Progress { dump, received })
    }

    fn is_whole(&self, Progress { dump, received }: Progress) -> bool {
        match &self.0 {
            Body::Nested(_) => dump.is_none_or(|dump| received == dump.length),
            Body::Classic(filter) => received == codec::length(filter),
        }
    }

    fn chunks_so_far(&self, Progress { dump, received }: Progress) -> impl Iterator<Item = Chunk> {
        let (nested, classic) = match &self.0 {
            Body::Nested(filter) => {
                let dump = dump.unwrap_or_else(|| Dump::of(filter));
                (Some(chunks::up_to(filter, dump, received)), None)
            }
            Body::Classic(filter) => (None, Some(codec::up_to(filter, received))),
        };
        (nested.into_iter().flatten()).chain(classic.into_iter().flatten())
    }
}
