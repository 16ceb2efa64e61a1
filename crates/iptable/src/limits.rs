//! What a table takes from clients, and why it refuses a write.

use crate::pool::Pool;
use crate::range::Range;
use crate::record::{EXPIRES_AT_FIELD, Field, RANGE_FIELD};
use crate::run::NEVER;

/// The latest expiry, in Unix milliseconds: the largest integer of the server's protocol.
pub const MAX_EXPIRY: u64 = i64::MAX as u64;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Unexpired ranges that hold one address.
    pub depth: usize,
    /// Ranges that hold one address in a load. A dump has expired ranges too, so this is higher.
    pub loaded_depth: usize,
    /// Fields in a record.
    pub fields: usize,
    /// A record's names and values together.
    pub record_bytes: usize,
    /// Distinct field names in a table.
    pub names: usize,
    pub chunk_bytes: usize,
}

impl Limits {
    pub const CLIENT: Self = Self {
        depth: 256,
        loaded_depth: 1024,
        fields: 1024,
        record_bytes: 64 << 10,
        names: 10_000,
        chunk_bytes: 1 << 20,
    };

    /// For what a primary has already accepted: only what the structure cannot hold is refused.
    pub const STORED: Self = Self {
        depth: usize::MAX,
        loaded_depth: usize::MAX,
        fields: Pool::MAX_STRING / 32,
        record_bytes: Pool::MAX_STRING / 2,
        names: Pool::MAX_LEN,
        chunk_bytes: usize::MAX,
    };

    /// Checks what does not depend on the table.
    pub fn check_record(&self, fields: &[Field<'_>]) -> Result<(), WriteError> {
        if fields.len() > self.fields {
            return Err(WriteError::TooManyFields(self.fields));
        }
        let bytes = fields.iter().map(|(name, value)| name.len() + value.len());
        if bytes.fold(0, usize::saturating_add) > self.record_bytes {
            return Err(WriteError::RecordTooLarge(self.record_bytes));
        }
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
pub(crate) fn checked_expiry(expires_at: Option<u64>) -> Result<u64, WriteError> {
    match expires_at {
        Some(time) if time > MAX_EXPIRY => Err(WriteError::ExpiryTooLate),
        time => Ok(time.unwrap_or(NEVER)),
    }
}
