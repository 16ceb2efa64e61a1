//! A row that has been read.

use bloomrange_iptable::{Range, RecordId};

#[derive(Clone, Copy)]
pub struct Entry {
    pub range: Range,
    pub record: RecordId,
    /// In Unix milliseconds.
    pub expires_at: Option<u64>,
}

impl Entry {
    /// Orders entries by how long they last.
    pub fn end_of_life(&self) -> u64 {
        self.expires_at.unwrap_or(u64::MAX)
    }
}
