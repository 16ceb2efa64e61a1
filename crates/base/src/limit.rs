//! What a value asks before it takes memory or passes a bound.

use crate::error::Error;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoMemory {
    /// The reason that a [`Limit`] gave.
    #[error("{0}")]
    OverLimit(String),
    #[error("could not allocate {0} bytes")]
    Unavailable(u64),
}

impl From<NoMemory> for Error {
    fn from(cause: NoMemory) -> Self {
        Self::because(cause)
    }
}

pub trait Limit {
    /// Whether limits bind this write. They do not bind what has already happened, on a primary or
    /// in a saved file. Finding out is costly, so ask only once a bound has been passed.
    fn binds(&self) -> bool;

    /// May a value take `extra` bytes beside the `held` bytes that it keeps?
    fn admit(&self, held: u64, extra: u64) -> Result<(), NoMemory>;

    /// May a value have an array of this size that it saves as one RDB string?
    fn admit_string(&self, _bytes: u64) -> Result<(), NoMemory> {
        Ok(())
    }
}

/// For what has already happened.
pub struct Unlimited;

impl Limit for Unlimited {
    fn binds(&self) -> bool {
        false
    }

    fn admit(&self, _held: u64, _extra: u64) -> Result<(), NoMemory> {
        Ok(())
    }
}

/// Binds as a server binds a client, and lets a value take so many bytes.
pub struct AtMost(pub u64);

impl Limit for AtMost {
    fn binds(&self) -> bool {
        true
    }

    fn admit(&self, held: u64, extra: u64) -> Result<(), NoMemory> {
        match held.saturating_add(extra) {
            total if total <= self.0 => Ok(()),
            total => Err(NoMemory::OverLimit(format!(
                "{total} bytes are more than {}",
                self.0
            ))),
        }
    }
}
