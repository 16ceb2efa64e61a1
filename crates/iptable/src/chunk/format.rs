//! What the writer and the reader of chunks agree on.

use crate::limits::WriteError;

pub const MAGIC: [u8; 4] = *b"BRIP";
pub const VERSION: u8 = 1;
pub const MAX_RANGES: usize = 1 << 16;

/// The bits of the byte that leads each range.
pub mod tag {
    pub const IPV6: u8 = 1;
    /// It starts right after the previous range's last address.
    pub const ADJACENT: u8 = 2;
    pub const SINGLE_ADDRESS: u8 = 4;
    pub const EXPIRES: u8 = 8;
    pub const NEW_RECORD: u8 = 16;
    pub const SAME_RECORD: u8 = 32;
}

/// What follows a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The next chunk of this chain.
    More,
    Finished,
    /// This chain restored an unfinished load, which goes on with the chunk after this cursor.
    Resume(u64),
}

pub const CURSOR_FINISHED: u64 = 1 << 32;

/// A chunk's cursor is its place in the chain, whether it is the last, and its checksum. Each chunk
/// holds the cursor before it, so a chunk of another dump does not fit. Cursors stay below 2^53,
/// which Lua and JavaScript hold exactly.
pub fn cursor_after(previous: u64, ending: Ending, sealed: &[u8]) -> u64 {
    let checksum = sealed.last_chunk().copied().map_or(0, u32::from_le_bytes);
    let place = (previous >> 33) % ((1 << 20) - 1) + 1;
    let finished = if ending == Ending::Finished {
        CURSOR_FINISHED
    } else {
        0
    };
    place << 33 | finished | u64::from(checksum)
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ChunkError {
    #[error("the data is not a chunk of an IP range table")]
    NotAChunk,
    #[error("the chunk has format version {0}, which needs a newer bloomrange")]
    Version(u8),
    #[error("the chunk is damaged")]
    Damaged,
    #[error("a chunk may take at most {0} bytes")]
    TooLarge(usize),
    #[error("the cursor is not the one that came with this chunk")]
    WrongCursor,
    #[error("no load is under way on this key, and this is not a first chunk")]
    NotFirst,
    #[error("the chunk is not the next one of the load under way; to start again, delete the key")]
    OutOfOrder,
    #[error("the key already holds a table; delete it, or load under another key")]
    AlreadyLoaded,
    #[error("the cursor is unknown or too old, or the table was replaced; start again from 0")]
    UnknownCursor,
    #[error(transparent)]
    Refused(#[from] WriteError),
}
