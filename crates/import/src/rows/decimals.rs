//! The family of a file's bare numbers. They are all IPv6 if any is too large for IPv4, so rows of
//! small numbers wait until a large one comes or the file ends.

use std::num::NonZeroU64;

use bloomrange_iptable::{Family, Range, RecordId};

use super::entry::Entry;
use crate::text::notation::narrowed;

/// The last address before `::ffff:0:0/96`. Files of IPv6 numbers reach it, and a number between
/// IPv4 and this is a slip in a file of IPv4.
const LEAST_SIGN_OF_IPV6: u128 = 0xfffe_ffff_ffff;

/// An [`Entry`] and its line, in less memory.
struct Waiting {
    first: u64,
    last: u64,
    record: RecordId,
    expires_at: Option<NonZeroU64>,
    line: u32,
}

#[derive(Default)]
pub struct Decimals {
    pub are_ipv6: bool,
    waiting: Vec<Waiting>,
}

impl Decimals {
    /// Takes note of a row's numbers, which were read as IPv6.
    #[inline]
    pub fn observe(&mut self, range: Range) {
        let is_mapped = range.family() == Family::V4;
        self.are_ipv6 |= is_mapped || range.last_bits() >= LEAST_SIGN_OF_IPV6;
    }

    #[inline]
    pub fn hold(&mut self, entry: Entry, line: u64) {
        self.waiting.push(Waiting {
            first: entry.range.first_bits() as u64,
            last: entry.range.last_bits() as u64,
            record: entry.record,
            expires_at: entry.expires_at.and_then(NonZeroU64::new),
            line: line.try_into().unwrap_or(u32::MAX),
        });
    }

    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    /// Each waiting row in the file's family, or the line and cause of one that does not fit it.
    pub fn release(&mut self) -> impl Iterator<Item = Result<Entry, (u64, String)>> + use<> {
        let are_ipv6 = self.are_ipv6;
        let rows = std::mem::take(&mut self.waiting).into_iter();
        rows.map(move |row| {
            let wide = Range::v6(row.first.into(), row.last.into()).ok();
            let range = wide.and_then(|wide| if are_ipv6 { Some(wide) } else { narrowed(wide) });
            let too_large = || format!("{} is above the highest IPv4 address", row.last);
            Ok(Entry {
                range: range.ok_or_else(|| (row.line.into(), too_large()))?,
                record: row.record,
                expires_at: row.expires_at.map(NonZeroU64::get),
            })
        })
    }
}
