//! RedisBloom's chunk format.
//!
//! ```text
//! header: u64 items, u32 links, u32 options, u32 growth;
//!         for each link: u64 bytes, u64 bits, u64 items, f64 error rate, f64 bits per item,
//!         u32 hashes, u64 capacity, u8 power of two
//! data:   bytes of one link. The cursor is one more than all the bytes sent so far
//! ```

use bloomrange_base::Chunk;
use bloomrange_base::chunk::Reader;

use super::header::{ClassicHeader, ClassicLink};
use crate::error::{Error, Result, ensure};
use crate::filter::Filter;

pub const HEADER_CURSOR: u64 = 1;
const CHUNK_BYTES: u64 = 16 << 20;
/// In a sparse dump, a run of zeros this long is left out.
const SPARSE_CHUNK_BYTES: usize = 256 << 10;

impl ClassicHeader {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = self.items().to_le_bytes().to_vec();
        for field in [self.links.len() as u64, self.options, self.growth] {
            out.extend((field as u32).to_le_bytes());
        }
        for link in &self.links {
            for field in [link.bytes, link.bits, link.items] {
                out.extend(field.to_le_bytes());
            }
            out.extend(link.error_rate.to_le_bytes());
            out.extend(link.bits_per_item.to_le_bytes());
            out.extend((link.hashes as u32).to_le_bytes());
            out.extend(link.capacity.to_le_bytes());
            out.push(link.power_of_two as u8);
        }
        out
    }

    pub fn decode(data: &[u8]) -> Result<Self> {
        let mut reader = Reader(data);
        let (items, count) = (reader.u64()?, reader.u32()?);
        ensure(u64::from(count) <= Self::MAX_LINKS, Error::Damaged)?;
        let (options, growth) = (reader.u32()?.into(), reader.u32()?.into());
        let read_link = |_| {
            Ok(ClassicLink {
                bytes: reader.u64()?,
                bits: reader.u64()?,
                items: reader.u64()?,
                error_rate: reader.f64()?,
                bits_per_item: reader.f64()?,
                hashes: reader.u32()?.into(),
                capacity: reader.u64()?,
                power_of_two: reader.u8()?.into(),
            })
        };
        let header = Self {
            options,
            growth,
            links: (0..count).map(read_link).collect::<Result<_>>()?,
        };
        ensure(
            reader.0.is_empty() && items == header.items(),
            Error::Damaged,
        )?;
        Ok(header)
    }
}

/// Sends the links' bytes only as far as `end`.
pub fn chunk_after(filter: &Filter, cursor: u64, end: u64) -> Option<Chunk> {
    let Some(offset) = cursor.checked_sub(HEADER_CURSOR) else {
        return Some(Chunk {
            cursor: HEADER_CURSOR,
            data: filter.classic_header()?.encode(),
        });
    };
    let piece = filter
        .stream(offset.min(end)..end.min(offset.saturating_add(CHUNK_BYTES)))
        .next()?;
    Some(Chunk {
        cursor: cursor + piece.len() as u64,
        data: piece.to_vec(),
    })
}

/// Where in the links' bytes a chunk belongs.
pub fn offset_of(filter: &Filter, cursor: u64, data: &[u8]) -> Result<u64> {
    let fits = !data.is_empty() && cursor <= HEADER_CURSOR + filter.stream_length();
    cursor
        .checked_sub(HEADER_CURSOR + data.len() as u64)
        .filter(|_| fits)
        .ok_or(Error::StrayChunk)
}

impl Filter {
    /// A classic filter's chunks, less those that are all zeros. RedisBloom takes these, and so does
    /// a replayed upload.
    pub fn sparse_chunks(&self) -> impl Iterator<Item = Chunk> {
        let mut cursor = HEADER_CURSOR;
        let last_cursor = HEADER_CURSOR + self.stream_length();
        let pieces = (self.arrays()).flat_map(|array| array.chunks(SPARSE_CHUNK_BYTES));
        let data = pieces.filter_map(move |piece| {
            cursor += piece.len() as u64;
            let is_needed =
                cursor == last_cursor || piece.iter().fold(0, |all, byte| all | byte) != 0;
            is_needed.then(|| Chunk {
                cursor,
                data: piece.to_vec(),
            })
        });
        chunk_after(self, 0, 0).into_iter().chain(data)
    }

    /// The same for a filter that has had no add, without reading its pages.
    pub fn empty_chunks(&self) -> impl Iterator<Item = Chunk> {
        let cursor = HEADER_CURSOR + self.stream_length();
        let last = Chunk {
            cursor,
            data: vec![0],
        };
        chunk_after(self, 0, 0).into_iter().chain([last])
    }

    /// RedisBloom takes chunks into a filter that is already in use, so its replication stream
    /// may hold them: a full sync in the middle of a load sends half a filter as a whole one.
    pub fn patch_classic(&mut self, cursor: u64, data: &[u8]) -> Result<()> {
        ensure(self.is_classic(), Error::StrayChunk)?;
        self.unite_at(offset_of(self, cursor, data)?, data);
        Ok(())
    }
}
