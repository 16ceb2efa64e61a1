//! Putting a filter together from its chunks.

use super::{Chunk, ClassicHeader, native, redisbloom};
use crate::chain::{Chain, Growth};
use crate::error::{Error, Limit, Result, ensure};
use crate::filter::{Body, Filter};

/// A filter whose chunks have not all arrived. It answers no questions.
pub struct Upload {
    filter: Filter,
    /// Of the links' bytes.
    received: u64,
    /// Marks the chunks of one dump in our format.
    stamp: u32,
}

pub enum Progress {
    Partial(Upload),
    Whole(Filter),
}

impl Upload {
    pub fn is_header(cursor: u64, data: &[u8]) -> bool {
        cursor == redisbloom::HEADER_CURSOR || native::is_header(data)
    }

    pub fn begin(cursor: u64, header: &[u8], limit: &impl Limit) -> Result<Progress> {
        let (filter, stamp) = match native::is_header(header) {
            true => native::begin(cursor, header, limit)?,
            false => {
                ensure(cursor == redisbloom::HEADER_CURSOR, Error::Damaged)?;
                (ClassicHeader::decode(header)?.allocate(limit)?, 0)
            }
        };
        Ok(match filter.stream_length() {
            0 => Progress::Whole(filter),
            _ => Progress::Partial(Self {
                filter,
                received: 0,
                stamp,
            }),
        })
    }

    /// Takes the next chunk, or changes nothing. The last gives the filter, and leaves this empty.
    pub fn push(&mut self, cursor: u64, data: &[u8]) -> Result<Option<Filter>> {
        let bytes = if self.filter.is_classic() {
            let offset = redisbloom::offset_of(&self.filter, cursor, data)?;
            ensure(offset == self.received, Error::StrayChunk)?;
            data
        } else {
            native::accept(&mut self.filter, self.stamp, self.received, cursor, data)?
        };
        self.filter.unite_at(self.received, bytes);
        self.received += bytes.len() as u64;
        if self.received < self.filter.stream_length() {
            return Ok(None);
        }
        let no_links = Chain {
            links: Box::default(),
            growth: Growth::default(),
        };
        Ok(Some(std::mem::replace(
            &mut self.filter,
            Body::Blocked(no_links).into(),
        )))
    }

    /// The chunks that bring another upload as far as this one.
    pub fn chunks(&self) -> impl Iterator<Item = Chunk> {
        self.filter.chunks_up_to(self.received, self.stamp)
    }

    pub fn digest(&self, mut digest: impl FnMut(&[u8])) {
        digest(&self.received.to_le_bytes());
        self.filter.digest(digest);
    }

    pub fn memory(&self) -> u64 {
        self.filter.memory() + (size_of::<Self>() - size_of::<Filter>()) as u64
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            filter: self.filter.try_clone()?,
            ..*self
        })
    }
}
