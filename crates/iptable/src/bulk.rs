//! Many lookups in one call: addresses end to end in, and a line for each out.

use wide::u8x16;

use crate::address::Address;
use crate::parse::Spelling;
use crate::record::{Padded, escape};
use crate::run::GROUP;
use crate::table::Table;

pub const MAX_BULK_ADDRESSES: usize = 1 << 20;
pub const MAX_BULK_REPLY: usize = 128 << 20;

/// How addresses lie in a payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    /// As text, each ended by LF, which the last may lack.
    Lines,
    /// In network order.
    Width4,
    Width16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BulkError {
    #[error("the payload's length is not a multiple of {0}")]
    Ragged(usize),
    #[error("a payload may have at most {MAX_BULK_ADDRESSES} addresses")]
    TooManyAddresses,
    #[error("the reply would pass {MAX_BULK_REPLY} bytes; ask for fewer addresses or fields")]
    ReplyTooLarge,
}

impl Table {
    /// A line for each address: `0` in a gap, `!` for what is no address, or else `1`, and a tab and
    /// a value for each name. Tab, LF, CR and backslash in a value are escaped with a backslash.
    pub fn get_bulk(
        &self,
        framing: Framing,
        mut payload: &[u8],
        names: &[impl AsRef<[u8]>],
        now: u64,
    ) -> Result<Vec<u8>, BulkError> {
        framing.check(payload)?;
        let (mut selection, mut out) = (self.select(names), Vec::with_capacity(payload.len() + 64));
        let mut group = [Address::v4(0); GROUP];
        while !payload.is_empty() {
            let (len, invalid) = framing.read_group(&mut payload, &mut group);
            self.get_group(&group[..len], now, |index, entry| {
                match entry {
                    _ if invalid >> index & 1 == 1 => out.push(b'!'),
                    None => out.push(b'0'),
                    Some(entry) => {
                        out.push(b'1');
                        let needs_escapes = entry.fields.numbered.record.needs_escapes();
                        selection.each_padded(&entry, |value| {
                            write_value(&mut out, value, needs_escapes);
                        });
                    }
                }
                out.push(b'\n');
            });
            if out.len() > MAX_BULK_REPLY {
                return Err(BulkError::ReplyTooLarge);
            }
        }
        Ok(out)
    }
}

#[inline(always)]
fn write_value(out: &mut Vec<u8>, value: Option<Padded<'_>>, needs_escapes: bool) {
    out.push(b'\t');
    let Some(value) = value else { return };
    match value.onward.first_chunk::<16>() {
        Some(vector) if value.len <= 16 && !needs_escapes => {
            let end = out.len() + value.len;
            out.extend_from_slice(vector);
            out.truncate(end);
        }
        _ => write_long_value(out, value.get(), needs_escapes),
    }
}

fn write_long_value(out: &mut Vec<u8>, value: &[u8], needs_escapes: bool) {
    // One line can ask for a large value a thousand times, so the limit is kept here too.
    if out.len() > MAX_BULK_REPLY {
        return;
    }
    if !needs_escapes {
        return out.extend_from_slice(value);
    }
    for &byte in value {
        match escape(byte) {
            Some(letter) => out.extend([b'\\', letter]),
            None => out.push(byte),
        }
    }
}

impl Framing {
    fn check(self, payload: &[u8]) -> Result<(), BulkError> {
        let fixed = |width| match payload.len().is_multiple_of(width) {
            true => Ok(payload.len() / width),
            false => Err(BulkError::Ragged(width)),
        };
        let count = match (self, payload) {
            (Self::Width4, _) => fixed(4)?,
            (Self::Width16, _) => fixed(16)?,
            (Self::Lines, [all_but_last @ .., _]) if payload.len() > MAX_BULK_ADDRESSES => {
                memchr::memchr_iter(b'\n', all_but_last).count() + 1
            }
            (Self::Lines, _) => return Ok(()),
        };
        (count <= MAX_BULK_ADDRESSES)
            .then_some(())
            .ok_or(BulkError::TooManyAddresses)
    }

    /// Takes a group's addresses off the payload. Returns how many, and a bit for each that is none.
    fn read_group(self, payload: &mut &[u8], group: &mut [Address; GROUP]) -> (usize, u64) {
        match self {
            Self::Lines => read_lines(payload, group),
            Self::Width4 => read_fixed(payload, group, |b| Address::v4(u32::from_be_bytes(b))),
            Self::Width16 => read_fixed(payload, group, |b| Address::v6(u128::from_be_bytes(b))),
        }
    }
}

fn read_fixed<const WIDTH: usize>(
    payload: &mut &[u8],
    group: &mut [Address; GROUP],
    address: impl Fn([u8; WIDTH]) -> Address,
) -> (usize, u64) {
    let (own, rest) = payload.split_at(payload.len().min(GROUP * WIDTH));
    *payload = rest;
    for (place, &bytes) in group.iter_mut().zip(own.as_chunks().0) {
        *place = address(bytes);
    }
    (own.len() / WIDTH, 0)
}

fn read_lines(payload: &mut &[u8], group: &mut [Address; GROUP]) -> (usize, u64) {
    let (mut rest, mut len, mut invalid) = (*payload, 0, 0);
    while len < GROUP && !rest.is_empty() {
        let end = line_end(rest);
        match Address::parse(&rest[..end], Spelling::Lookup) {
            Ok(address) => group[len] = address,
            Err(_) => invalid |= 1 << len,
        }
        (rest, len) = (rest.get(end + 1..).unwrap_or_default(), len + 1);
    }
    *payload = rest;
    (len, invalid)
}

/// An IPv4 address ends within one vector, which saves a call.
#[inline(always)]
fn line_end(text: &[u8]) -> usize {
    let newlines = |&head| {
        u8x16::from_array(head)
            .simd_eq(u8x16::splat(b'\n'))
            .to_bitmask()
    };
    match text.first_chunk().map(newlines) {
        Some(found @ 1..) => found.trailing_zeros() as usize,
        _ => memchr::memchr(b'\n', text).unwrap_or(text.len()),
    }
}
