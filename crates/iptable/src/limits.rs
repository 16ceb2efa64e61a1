//! What a table takes from clients, and why it refuses a write.

use bloomrange_base::{AtMost, Limit};

use crate::pool::Pool;
use crate::range::Range;
use crate::record::{EXPIRES_AT_FIELD, Field, RANGE_FIELD};
use crate::run::NEVER;

/// The latest expiry, in Unix milliseconds: the largest integer of the server's protocol.
pub const MAX_EXPIRY: u64 = i64::MAX as u64;

/// Unexpired ranges that hold one address.
pub const MAX_DEPTH: usize = 256;
/// Ranges that hold one address in a load. A dump has expired ranges too, so this is higher.
pub const MAX_LOADED_DEPTH: usize = 1024;
/// Fields in a record, or chosen in a lookup.
pub const MAX_FIELDS: usize = 1024;
/// Distinct field names in a table.
pub const MAX_NAMES: usize = 10_000;
pub const MAX_CHUNK_BYTES: usize = 1 << 20;

pub const FIELDS: Bound = Bound {
    client: MAX_FIELDS,
    stored: Pool::MAX_STRING / 32,
};
/// A record's names and values together.
const RECORD_BYTES: Bound = Bound {
    client: 64 << 10,
    stored: Pool::MAX_STRING / 2,
};
pub const NAMES: Bound = Bound {
    client: MAX_NAMES,
    stored: Pool::MAX_LEN,
};

/// Binds as a server binds a client, with no bound on memory.
pub const CLIENT: AtMost = AtMost(u64::MAX);

/// The most that a client may bring, and the most that the structure can hold.
pub struct Bound {
    pub client: usize,
    pub stored: usize,
}

impl Bound {
    /// The error is the bound that was passed.
    #[inline]
    pub fn check(&self, amount: usize, limit: &impl Limit) -> Result<(), usize> {
        if amount <= self.client {
            return Ok(());
        }
        let most = if limit.binds() {
            self.client
        } else {
            self.stored
        };
        (amount <= most).then_some(()).ok_or(most)
    }
}

/// Checks what does not depend on the table.
#[inline]
pub fn check_record(fields: &[Field<'_>], limit: &impl Limit) -> Result<(), WriteError> {
    FIELDS
        .check(fields.len(), limit)
        .map_err(WriteError::TooManyFields)?;
    let bytes = fields.iter().map(|(name, value)| name.len() + value.len());
    let bytes = bytes.fold(0, usize::saturating_add);
    RECORD_BYTES
        .check(bytes, limit)
        .map_err(WriteError::RecordTooLarge)?;
    for reserved in [RANGE_FIELD, EXPIRES_AT_FIELD] {
        if fields.iter().any(|(name, _)| *name == reserved.as_bytes()) {
            return Err(WriteError::ReservedName(reserved));
        }
    }
    match repeated_name(fields) {
        Some(name) => Err(WriteError::RepeatedName(name.to_vec())),
        None => Ok(()),
    }
}

fn repeated_name<'a>(fields: &[Field<'a>]) -> Option<&'a [u8]> {
    let mut names = fields.iter().map(|&(name, _)| name);
    if fields.len() > 16 {
        let mut seen = foldhash::HashSet::default();
        return names.find(|&name| !seen.insert(name));
    }
    std::iter::from_fn(|| Some((names.next()?, names.clone())))
        .find_map(|(name, mut later)| later.any(|other| other == name).then_some(name))
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WriteError {
    #[error("with {range}, more than {limit} ranges would hold one address")]
    TooDeep { range: Range, limit: usize },
    #[error("a record may have at most {0} fields")]
    TooManyFields(usize),
    #[error("a record's names and values may take at most {0} bytes")]
    RecordTooLarge(usize),
    #[error("a table may have at most {0} distinct field names")]
    TooManyNames(usize),
    #[error("a table may have at most {} distinct records", Pool::MAX_LEN)]
    TooManyRecords,
    #[error("the field name '{0}' is reserved")]
    ReservedName(&'static str),
    #[error("the field '{}' is given twice", .0[..(.0.len().min(64))].escape_ascii())]
    RepeatedName(Vec<u8>),
    #[error("an expiry may be at most {MAX_EXPIRY} in Unix milliseconds")]
    ExpiryTooLate,
}

/// An expiry as rows hold it.
pub fn checked_expiry(expires_at: Option<u64>) -> Result<u64, WriteError> {
    match expires_at {
        Some(time) if time > MAX_EXPIRY => Err(WriteError::ExpiryTooLate),
        time => Ok(time.unwrap_or(NEVER)),
    }
}
