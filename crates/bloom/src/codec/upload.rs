//! Putting a filter together from its chunks.

use bloomrange_base::Limit;

use super::native;
use super::redisbloom::chunks as redisbloom;
use super::redisbloom::header::ClassicHeader;
use crate::chain::Chain;
use crate::error::{Error, Result, ensure};
use crate::filter::{Body, Filter};
use crate::spec::Growth;

/// A filter whose chunks have not all arrived. It answers no questions.
pub struct Upload {
    pub(super) filter: Filter,
    /// Of the links' bytes.
    pub(super) received: u64,
    /// Marks the chunks of one dump in our format.
    pub(super) stamp: u32,
}

pub enum Loaded {
    Partial(Upload),
    Whole(Filter),
}

impl Upload {
    pub fn is_header(cursor: u64, data: &[u8]) -> bool {
        cursor == redisbloom::HEADER_CURSOR || native::is_header(data)
    }

    pub fn begin(cursor: u64, header: &[u8], limit: &impl Limit) -> Result<Loaded> {
        let (filter, stamp) = match native::is_header(header) {
            true => native::begin(cursor, header, limit)?,
            false => {
                ensure(cursor == redisbloom::HEADER_CURSOR, Error::Damaged)?;
                (ClassicHeader::decode(header)?.allocate(limit)?, 0)
            }
        };
        Ok(match filter.stream_length() {
            0 => Loaded::Whole(filter),
            _ => Loaded::Partial(Self {
                filter,
                received: 0,
                stamp,
            }),
        })
    }

    /// Takes the next chunk, or changes nothing. The last gives the filter, and leaves this empty.
    pub fn push(&mut self, cursor: u64, data: &[u8], limit: &impl Limit) -> Result<Option<Filter>> {
        let bytes = if self.filter.is_classic() {
            let offset = redisbloom::offset_of(&self.filter, cursor, data)?;
            // A primary leaves out runs of zeros. A client that does so has lost a chunk.
            let follows = offset == self.received || (offset > self.received && !limit.binds());
            ensure(follows, Error::StrayChunk)?;
            self.received = offset;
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
}
