//! The bytes of a record in memory. Names are numbers, which the table's pool of names gives.
//!
//! A *short* record has at most 16 fields, name numbers below 256, and 255 bytes of values. Any field
//! is found with one vector comparison. Here the names 0 and 3 have the values `NA` and `Windhoek`:
//!
//! ```text
//! count  names  where each value ends  values
//! 2      0 3    2 10                   NAWindhoek
//! ```
//!
//! A *long* record is a byte with [`LONG`], a varint count, and each field's varint name number and
//! string. In both, the first byte has [`NEEDS_ESCAPES`] if a value cannot go into a line as it is.

use std::hint::select_unpredictable;

use wide::u8x16;

use crate::varint;

/// A name and a value.
pub type Field<'a> = (&'a [u8], &'a [u8]);

/// The names under which a reply gives a range's bounds and its expiry.
pub const RANGE_FIELD: &str = "range";
pub const EXPIRES_AT_FIELD: &str = "expires-at";

const SHORT_FIELDS: usize = 16;
const COUNT_BITS: u8 = 0x1f;
const NEEDS_ESCAPES: u8 = 0x40;
const LONG: u8 = 0x80;

/// The letter that follows a backslash in place of this byte, in a line of tab-separated values.
#[inline]
pub fn escape(byte: u8) -> Option<u8> {
    match byte {
        b'\t' => Some(b't'),
        b'\n' => Some(b'n'),
        b'\r' => Some(b'r'),
        b'\\' => Some(b'\\'),
        _ => None,
    }
}

/// Appends the record of these fields, whose names have these numbers.
pub fn pack(names: &[u32], fields: &[Field<'_>], out: &mut Vec<u8>) {
    let values = || fields.iter().map(|&(_, value)| value);
    let is_plain = |value: &[u8]| value.iter().all(|&byte| escape(byte).is_none());
    let flags = if values().all(is_plain) {
        0
    } else {
        NEEDS_ESCAPES
    };
    let is_short = names.len() <= SHORT_FIELDS
        && names.iter().all(|&name| name < 256)
        && values().map(<[u8]>::len).sum::<usize>() < 256;
    if is_short {
        out.push(flags | names.len() as u8);
        out.extend(names.iter().map(|&name| name as u8));
        let mut end = 0;
        for value in values() {
            end += value.len() as u8;
            out.push(end);
        }
        values().for_each(|value| out.extend_from_slice(value));
    } else {
        out.push(flags | LONG);
        varint::put(out, names.len() as u64);
        for (&name, value) in names.iter().zip(values()) {
            varint::put(out, name);
            varint::put_bytes(out, value);
        }
    }
}

/// A value, and whatever follows it in memory, so that a short one can be copied as one vector.
#[derive(Clone, Copy)]
pub struct Padded<'a> {
    pub onward: &'a [u8],
    pub len: usize,
}

impl<'a> Padded<'a> {
    pub fn exact(value: &'a [u8]) -> Self {
        Self {
            onward: value,
            len: value.len(),
        }
    }

    #[inline(always)]
    pub fn get(self) -> &'a [u8] {
        &self.onward[..self.len]
    }
}

/// A record's bytes, and at least 16 more.
#[derive(Clone, Copy)]
pub struct Record<'a>(pub &'a [u8]);

impl<'a> Record<'a> {
    #[inline(always)]
    pub fn is_short(self) -> bool {
        self.0[0] & LONG == 0
    }

    #[inline(always)]
    pub fn needs_escapes(self) -> bool {
        self.0[0] & NEEDS_ESCAPES != 0
    }

    #[inline]
    pub fn fields(self) -> Numbered<'a> {
        Numbered {
            record: self,
            index: 0,
            rest: &[],
        }
    }

    #[inline(always)]
    pub fn value(self, name: u32) -> Option<Padded<'a>> {
        if !self.is_short() {
            return self.long_value(name);
        }
        let names = u8x16::from_array(*self.0[1..].first_chunk()?);
        let same = names.simd_eq(u8x16::splat(name.try_into().ok()?));
        let index = same.to_bitmask().trailing_zeros() as usize;
        (index < self.count()).then(|| self.short_value(index))
    }

    fn long_value(self, name: u32) -> Option<Padded<'a>> {
        let (_, value) = self.fields().find(|field| field.0 == name)?;
        Some(Padded::exact(value))
    }

    #[inline(always)]
    fn count(self) -> usize {
        if self.is_short() {
            return usize::from(self.0[0] & COUNT_BITS);
        }
        varint::take(&mut &self.0[1..]).unwrap_or_default()
    }

    #[inline(always)]
    fn short_value(self, index: usize) -> Padded<'a> {
        let count = usize::from(self.0[0] & COUNT_BITS);
        let end = usize::from(self.0[1 + count + index]);
        let start = select_unpredictable(index == 0, 0, usize::from(self.0[count + index]));
        Padded {
            onward: &self.0[1 + 2 * count + start..],
            len: end - start,
        }
    }
}

/// A record's name numbers and values, in order.
#[derive(Clone)]
pub struct Numbered<'a> {
    pub record: Record<'a>,
    index: usize,
    /// A long record's fields from `index` on, once one has been read.
    rest: &'a [u8],
}

impl<'a> Iterator for Numbered<'a> {
    type Item = (u32, &'a [u8]);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (record, index) = (self.record, self.index);
        if index == record.count() {
            return None;
        }
        #[cfg(test)]
        FIELDS_READ.set(FIELDS_READ.get() + 1);
        self.index += 1;
        if record.is_short() {
            return Some((record.0[1 + index].into(), record.short_value(index).get()));
        }
        if index == 0 {
            self.rest = &record.0[1..];
            varint::take::<usize>(&mut self.rest)?;
        }
        Some((
            varint::take(&mut self.rest)?,
            varint::take_bytes(&mut self.rest)?,
        ))
    }

    #[inline]
    fn count(self) -> usize {
        self.record.count() - self.index
    }
}

#[cfg(test)]
thread_local! {
    /// Lets a test bound work without timing it.
    pub static FIELDS_READ: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}
