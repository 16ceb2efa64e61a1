//! A filter as a header and a run of bounded chunks, in our format or in RedisBloom's.
//!
//! In both, the chunks after the header carry the links' bytes, one link after another.

mod native;
mod reader;
mod redisbloom;
mod upload;

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

pub use redisbloom::{ClassicHeader, ClassicLink};
pub use upload::{Progress, Upload};

use crate::bits::unite;
use crate::error::{Error, Result, ensure};
use crate::filter::{Body, Filter};
use crate::link::Link;

/// `cursor` goes back into `Filter::dump` for the next chunk, and with `data` into `Upload`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chunk {
    pub cursor: u64,
    pub data: Vec<u8>,
}

impl Filter {
    /// The chunk after the one with this cursor; 0 gives the header. The filter may take adds
    /// between calls. If it changes shape, the dump fails, here or when it is loaded.
    pub fn dump(&self, cursor: u64) -> Result<Option<Chunk>> {
        if cursor == 0 && self.dump_id.get() == 0 {
            self.dump_id.set(RandomState::new().hash_one(0) as u32 | 1);
        }
        if self.is_classic() {
            ensure(self.dump_id.get() != 0, Error::ChangedDuringDump)?;
            return Ok(redisbloom::chunk_after(self, cursor, self.stream_length()));
        }
        let stamp = native::stamp(self, self.dump_id.get());
        native::chunk_after(self, stamp, cursor, self.stream_length())
    }

    /// Every chunk. Equal filters give equal chunks.
    pub fn chunks(&self) -> impl Iterator<Item = Chunk> {
        self.chunks_up_to(self.stream_length(), 0)
    }

    fn chunks_up_to(&self, end: u64, stamp: u32) -> impl Iterator<Item = Chunk> {
        let after = move |cursor| match self.is_classic() {
            true => redisbloom::chunk_after(self, cursor, end),
            false => native::chunk_after(self, stamp, cursor, end).ok().flatten(),
        };
        let mut cursor = 0;
        std::iter::from_fn(move || after(cursor).inspect(|chunk| cursor = chunk.cursor))
    }

    /// Feeds `digest` all that decides the filter's answers, now and after any further adds.
    pub fn digest(&self, mut digest: impl FnMut(&[u8])) {
        match self.classic_header() {
            Some(header) => digest(&header.without_inert_fields().encode()),
            None => digest(&[native::header(self, 0), native::counts(self)].concat()),
        }
        self.arrays().for_each(digest);
    }

    /// The bytes of each link.
    pub fn arrays(&self) -> impl Iterator<Item = &[u8]> {
        let classic = if let Body::Classic(chain) = &self.body {
            &*chain.links
        } else {
            &[]
        };
        classic
            .iter()
            .map(Link::bytes)
            .chain(native::links(self).map(Link::bytes))
    }

    fn arrays_mut(&mut self) -> Vec<&mut [u8]> {
        match &mut self.body {
            Body::Classic(chain) => chain.links.iter_mut().map(Link::bytes_mut).collect(),
            body => native::links_mut(body)
                .into_iter()
                .map(Link::bytes_mut)
                .collect(),
        }
    }

    fn stream_length(&self) -> u64 {
        self.arrays().map(|array| array.len() as u64).sum()
    }

    /// That part of the links' bytes, a piece for each link that it touches.
    fn stream(&self, range: Range<u64>) -> impl Iterator<Item = &[u8]> {
        let mut cut = cutter(range);
        self.arrays()
            .map(move |array| &array[cut(array.len())])
            .filter(|piece| !piece.is_empty())
    }

    fn unite_at(&mut self, offset: u64, mut data: &[u8]) {
        let mut cut = cutter(offset..offset + data.len() as u64);
        for array in self.arrays_mut() {
            let range = cut(array.len());
            let (piece, rest) = data.split_at(range.len());
            unite(&mut array[range], piece);
            data = rest;
        }
    }

    /// RedisBloom takes chunks into a filter that is already in use, so its replication stream
    /// may hold them: a full sync in the middle of a load sends half a filter as a whole one.
    pub fn patch_classic(&mut self, cursor: u64, data: &[u8]) -> Result<()> {
        ensure(self.is_classic(), Error::StrayChunk)?;
        self.unite_at(redisbloom::offset_of(self, cursor, data)?, data);
        Ok(())
    }
}

/// Given the length of each array in turn, says which part of it lies in the range.
fn cutter(range: Range<u64>) -> impl FnMut(usize) -> Range<usize> {
    let mut passed = 0;
    move |length| {
        let within = |offset: u64| offset.saturating_sub(passed).min(length as u64) as usize;
        let part = within(range.start)..within(range.end);
        passed += length as u64;
        part
    }
}
