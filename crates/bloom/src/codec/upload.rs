//! Putting a filter together from its chunks.

use bloomrange_base::catalog::FILTER_UPLOAD;
use bloomrange_base::upload::{self, Chunked};
use bloomrange_base::{Chunk, Limit, StoredType};

use super::native;
use super::redisbloom::chunks as redisbloom;
use super::redisbloom::header::ClassicHeader;
use crate::error::{Error, Result, ensure};
use crate::filter::Filter;

pub type Upload = upload::Upload<Filter>;
pub type Loaded = upload::Loaded<Filter>;

#[derive(Clone, Copy)]
pub struct Progress {
    /// Of the links' bytes.
    received: u64,
    /// Marks the chunks of one dump in our format.
    stamp: u32,
}

impl Chunked for Filter {
    const UPLOAD: &'static [&'static StoredType] = &[&FILTER_UPLOAD];

    type Progress = Progress;
    type Error = Error;

    fn is_header(cursor: u64, data: &[u8]) -> bool {
        cursor == redisbloom::HEADER_CURSOR || native::is_header(data)
    }

    fn begin(cursor: u64, header: &[u8], limit: &impl Limit) -> Result<(Self, Progress)> {
        let (filter, stamp) = match native::is_header(header) {
            true => native::begin(cursor, header, limit)?,
            false => {
                ensure(cursor == redisbloom::HEADER_CURSOR, Error::Damaged)?;
                (ClassicHeader::decode(header)?.allocate(limit)?, 0)
            }
        };
        Ok((filter, Progress { received: 0, stamp }))
    }

    fn fill(
        &mut self,
        Progress { received, stamp }: Progress,
        cursor: u64,
        data: &[u8],
        limit: &impl Limit,
    ) -> Result<Progress> {
        let (offset, bytes) = if self.is_classic() {
            let offset = redisbloom::offset_of(self, cursor, data)?;
            // A primary leaves out runs of zeros. A client that does so has lost a chunk.
            let follows = offset == received || (offset > received && !limit.binds());
            ensure(follows, Error::StrayChunk)?;
            (offset, data)
        } else {
            (
                received,
                native::accept(self, stamp, received, cursor, data)?,
            )
        };
        self.unite_at(offset, bytes);
        let received = offset + bytes.len() as u64;
        Ok(Progress { received, stamp })
    }

    fn is_whole(&self, progress: Progress) -> bool {
        progress.received >= self.stream_length()
    }

    fn chunks_so_far(&self, progress: Progress) -> impl Iterator<Item = Chunk> {
        self.chunks_up_to(progress.received, progress.stamp)
    }
}
