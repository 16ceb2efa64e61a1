//! Taking a filter apart into chunks, in the format of its layout.

use std::hash::{BuildHasher, RandomState};

use bloomrange_base::Chunk;

use super::native;
use super::redisbloom::chunks as redisbloom;
use crate::error::{Error, Result, ensure};
use crate::filter::Filter;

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

    /// The header, and the chunks of the first `end` bytes.
    pub(super) fn chunks_up_to(&self, end: u64, stamp: u32) -> impl Iterator<Item = Chunk> {
        let after = move |cursor| match self.is_classic() {
            true => redisbloom::chunk_after(self, cursor, end),
            false => native::chunk_after(self, stamp, cursor, end).ok().flatten(),
        };
        let mut cursor = 0;
        std::iter::from_fn(move || after(cursor).inspect(|chunk| cursor = chunk.cursor))
    }
}
