//! What can go wrong.

use bloomrange_base::NoMemory;
use bloomrange_base::chunk::Damaged;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("non scaling filter is full")]
    Full,
    #[error("the filter has spent its error rate and cannot grow further")]
    Exhausted,
    #[error("one sub-filter may take at most 256 GiB")]
    TooLarge,
    #[error(transparent)]
    NoMemory(#[from] NoMemory),
    #[error("{0}")]
    BadSpec(&'static str),
    #[error("received bad data")]
    Damaged,
    #[error("the data has format version {0}, which needs a newer bloomrange")]
    NewerFormat(u16),
    #[error("chunk is out of order, or from another dump")]
    StrayChunk,
    #[error("the filter grew, turned or was replaced during the dump; start again from cursor 0")]
    ChangedDuringDump,
    #[error("cannot merge: {0}")]
    CannotMerge(&'static str),
}

impl From<Damaged> for Error {
    fn from(_: Damaged) -> Self {
        Self::Damaged
    }
}

impl From<Error> for bloomrange_base::Error {
    fn from(cause: Error) -> Self {
        Self::because(cause)
    }
}

pub(crate) fn ensure(condition: bool, otherwise: Error) -> Result<()> {
    if condition { Ok(()) } else { Err(otherwise) }
}
