//! Why a chunk was not given or taken. Where RedisBloom has a reply, the text is that reply.

use bloomrange_base::chunk::Damaged;
use bloomrange_base::{Error, NoMemory};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ChunkError {
    #[error("Invalid header")]
    HeaderLength,
    #[error("Couldn't create filter!")]
    HeaderValues,
    #[error("Couldn't load chunk!")]
    OutOfBounds,
    #[error("ERR received bad data")]
    Damaged,
    #[error("ERR the data has format version {0}, which needs a newer bloomrange")]
    NewerFormat(u16),
    #[error("ERR chunk is out of order, or from another dump")]
    Stray,
    #[error(
        "ERR the filter changed during the dump; pause its writes and start again from cursor 0"
    )]
    ChangedDuringDump,
    #[error("ERR Insufficient memory to create filter: {0}")]
    NoMemory(#[from] NoMemory),
}

impl From<Damaged> for ChunkError {
    fn from(_: Damaged) -> Self {
        Self::Damaged
    }
}

impl From<ChunkError> for Error {
    fn from(error: ChunkError) -> Self {
        error.to_string().into()
    }
}

pub fn ensure(condition: bool, otherwise: ChunkError) -> Result<(), ChunkError> {
    if condition { Ok(()) } else { Err(otherwise) }
}
