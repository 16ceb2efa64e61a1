//! What a Rust type provides to be the value of a key.

use crate::catalog::StoredType;
use crate::chunk::Chunk;
use crate::defrag::Defragmenter;
use crate::error::Result;
use crate::limit::Limit;
use crate::rdb::{RdbReader, RdbWriter};

/// It is `Send` because large values are freed on another thread.
pub trait Value: Send + Sized + 'static {
    /// The types that servers know this Rust type as.
    const TYPES: &'static [&'static StoredType];

    /// Which of `TYPES` this value is. That never changes.
    fn stored_type(&self) -> &'static StoredType {
        Self::TYPES[0]
    }

    fn save(&self, rdb: &mut impl RdbWriter);

    /// Also reads `RESTORE` payloads, so it trusts nothing, and asks `limit` before it allocates
    /// from a stored size. The error goes to the server's log.
    fn load(
        rdb: &mut impl RdbReader,
        stored_type: &StoredType,
        version: u32,
        limit: &impl Limit,
    ) -> Result<Self>;

    /// What a rewritten AOF gives to the type's `LOADCHUNK`. A type that has no such command is
    /// rewritten as one `RESTORE`.
    fn chunks(&self) -> impl Iterator<Item = Chunk> {
        std::iter::empty()
    }

    /// Feeds `digest` all that decides the value's answers, now and after any further writes.
    fn digest(&self, digest: impl FnMut(&[u8])) {
        self.save(&mut Digest(digest));
    }

    /// Bytes held, the struct's own included. It is read before and after every write, to keep the
    /// totals in `INFO`, so it must be quick.
    fn memory(&self) -> u64;

    /// `None` if the system will not give the memory.
    fn try_clone(&self) -> Option<Self>;

    /// Offers the value's heap blocks, from `cursor` on; the first call has 0. Returns the cursor to
    /// resume at if time ran out.
    fn defragment(&mut self, cursor: u64, defragmenter: &mut impl Defragmenter) -> Option<u64>;

    /// The Unix millisecond from which upkeep may have something to free. It is read before and
    /// after every write, so it must be quick. It may be too early, but never too late.
    fn next_expiry(&self) -> Option<u64> {
        None
    }
}

struct Digest<F>(F);

impl<F: FnMut(&[u8])> RdbWriter for Digest<F> {
    fn unsigned(&mut self, number: u64) {
        (self.0)(&number.to_le_bytes());
    }

    fn double(&mut self, number: f64) {
        self.unsigned(number.to_bits());
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.unsigned(bytes.len() as u64);
        (self.0)(bytes);
    }
}
