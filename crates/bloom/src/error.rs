//! What can go wrong, and the limit that a caller puts on memory.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("non scaling filter is full")]
    Full,
    #[error("the filter has spent its error rate and cannot grow further")]
    Exhausted,
    #[error("one sub-filter may take at most 256 GiB")]
    TooLarge,
    #[error("could not allocate {0} bytes")]
    OutOfMemory(u64),
    /// The reason that a [`Limit`] gave.
    #[error("{0}")]
    OverLimit(String),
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

/// Asked before each large allocation.
pub trait Limit {
    /// May a filter take `extra` bytes beside the `held` bytes that it keeps?
    fn admit(&self, held: u64, extra: u64) -> Result<()>;
}

pub struct Unlimited;

impl Limit for Unlimited {
    fn admit(&self, _held: u64, _extra: u64) -> Result<()> {
        Ok(())
    }
}

pub(crate) fn ensure(condition: bool, otherwise: Error) -> Result<()> {
    if condition { Ok(()) } else { Err(otherwise) }
}
