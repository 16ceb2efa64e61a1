//! A few dozen sorted, disjoint rows, each in as few bytes as this leaf's rows allow.
//!
//! Before the rows come sixteen bytes: the four widths of their [`Encoding`], its `shift`, the bytes
//! of a row, the number of rows, 0, and its `epoch`.

use std::hint::select_unpredictable;

use super::bits::{self, NARROW, RowBits};
use super::encoding::{Encoding, with_next};
use super::guide::last_passing;
use super::key::Key;
use super::row::Row;

pub const LEAF_ROWS: usize = 64;
/// The bytes that must follow a leaf, so that any field can be read with one load.
pub const PADDING: usize = 8;
const HEADER: usize = 16;
const LEN_OFFSET: usize = 6;

/// Takes 1 to [`LEAF_ROWS`] rows.
pub fn pack(rows: &[Row]) -> Vec<u8> {
    let encoding = Encoding::fitting(rows);
    let Encoding {
        widths,
        shift,
        stride,
        epoch,
        ..
    } = encoding;
    let size = HEADER + rows.len() * usize::from(stride);
    let mut bytes = vec![0; size + PADDING];
    bytes[..4].copy_from_slice(&widths);
    bytes[4..=LEN_OFFSET].copy_from_slice(&[shift, stride, rows.len() as u8]);
    bytes[8..HEADER].copy_from_slice(&epoch.to_le_bytes());
    for (index, (row, next)) in with_next(rows).enumerate() {
        let (fields, at) = (
            encoding.encode(row, next),
            HEADER + index * usize::from(stride),
        );
        if encoding.is_narrow() {
            // The word spills into the next row, which is written afterwards.
            bytes[at..at + 8].copy_from_slice(&encoding.word(fields).to_le_bytes());
        } else {
            RowBits::new(fields, widths).write(&mut bytes[at..][..stride.into()]);
        }
    }
    bytes.truncate(size);
    bytes
}

/// A packed leaf, for reading.
#[derive(Clone, Copy)]
pub struct Leaf<'a> {
    /// From the header on, with padding.
    bytes: &'a [u8],
    len: u8,
    encoding: Encoding,
}

impl<'a> Leaf<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a [u8], base: u128) -> Self {
        let epoch = bits::word(bytes, 8);
        let [start, size, value, expiry, shift, stride, len, _] =
            bits::word(bytes, 0).to_le_bytes();
        let encoding = Encoding {
            widths: [start, size, value, expiry],
            shift,
            stride,
            base,
            epoch,
        };
        Self {
            bytes,
            len,
            encoding,
        }
    }

    pub fn len(&self) -> usize {
        self.len.into()
    }

    /// As [`pack`] gave it.
    pub fn packed(&self) -> &'a [u8] {
        &self.bytes[..self.offset(self.len())]
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> Row {
        if self.encoding.is_narrow() {
            return self.narrow_row(self.encoding.shift, self.offset(index));
        }
        let field = |field| self.field(index, field);
        let fields = [field(0), field(1), field(2), field(3)];
        let next = if fields[1] == 0 {
            self.field(index + 1, 0)
        } else {
            0
        };
        self.encoding.decode(self.encoding.shift, fields, next)
    }

    /// The row that holds `key`, or else one whose expiry is 0. Every lookup comes through here.
    #[inline(always)]
    pub fn holding<K: Key>(bytes: &[u8], base: K, key: K) -> Row {
        let leaf = Leaf::new(bytes, base.bits());
        if !leaf.encoding.is_narrow() || key < base {
            return Leaf::wide_holding(bytes, base.bits(), key.bits());
        }
        // The mask changes nothing, but lets the compiler use 64-bit arithmetic for IPv4.
        let shift = leaf.encoding.shift & K::SHIFT_MASK;
        let start = K::from_bits(key.bits() - base.bits()).bits() >> shift;
        let row = leaf.narrow_row(shift, HEADER + leaf.floor_offset(start));
        let last = K::from_bits(row.last);
        Row {
            first: K::from_bits(row.first).bits(),
            last: last.bits(),
            value: row.value,
            expiry: select_unpredictable(key <= last, row.expiry, 0),
        }
    }

    #[inline(always)]
    pub fn expiry(&self, index: usize) -> u64 {
        self.encoding.expiry(self.field(index, 3) as u64)
    }

    /// The index of the last row that starts at or before `key`.
    #[inline(always)]
    pub fn floor(&self, key: u128) -> Option<usize> {
        let start = key.checked_sub(self.encoding.base)? >> self.encoding.shift;
        Some(if self.encoding.widths[0] <= NARROW {
            usize::from(self.floor_offset(start) as u16 / u16::from(self.encoding.stride))
        } else {
            last_passing(self.len(), |index| self.field(index, 0) <= start)
        })
    }

    /// The edit that takes out the row at `index` if `remove`, and puts in `new`. There is none if
    /// the base or a field's width would have to change, or the leaf be too full or too empty.
    #[inline(always)]
    pub fn edit(&self, index: usize, remove: bool, new: Option<Row>) -> Option<Edit> {
        let (encoding, after) = (&self.encoding, index + usize::from(remove));
        let len = self.len() + usize::from(new.is_some()) - usize::from(remove);
        let row = match new {
            None if len < LEAF_ROWS / 4 || self.field(index.checked_sub(1)?, 1) == 0 => {
                return None;
            }
            None => None,
            Some(row) if len > LEAF_ROWS || after == 0 || row.expiry < encoding.epoch => {
                return None;
            }
            Some(row) => {
                let next = (after < self.len()).then(|| encoding.address(self.field(after, 0)));
                Some(encoding.try_encode(&row, next)?)
            }
        };
        Some(Edit {
            at: self.offset(index),
            later: self.offset(after)..self.offset(self.len()),
            row,
            stride: encoding.stride.into(),
            len,
        })
    }

    #[inline(always)]
    fn offset(&self, index: usize) -> usize {
        HEADER + index * usize::from(self.encoding.stride)
    }

    /// The offset among the rows of the last one whose start field, which one load reads, is at most
    /// `start`. It always takes the steps that a full leaf needs, so no branch depends on the leaf.
    #[inline(always)]
    fn floor_offset(&self, start: u128) -> usize {
        let (start, mask) = (
            u64::try_from(start).unwrap_or(u64::MAX),
            bits::mask(self.encoding.widths[0]),
        );
        let stride = usize::from(self.encoding.stride);
        let last = usize::from(self.len.saturating_sub(1)) * stride;
        let (rows, mut at) = (&self.bytes[HEADER..][..last + 8], 0);
        for step in (0..LEAF_ROWS.ilog2()).rev() {
            let probe = last.min(at + (stride << step));
            at = select_unpredictable(bits::word(rows, probe) & mask <= start, probe, at);
        }
        at
    }

    #[inline(always)]
    fn narrow_row(&self, shift: u8, at: usize) -> Row {
        let mut word = bits::word(self.bytes, at);
        let mut take = |width: u8| {
            let field = word & bits::mask(width);
            word >>= width;
            u128::from(field)
        };
        let [start, size, value, expiry] = self.encoding.widths;
        let fields = [take(start), take(size), take(value), take(expiry)];
        let next =
            bits::word(self.bytes, at + usize::from(self.encoding.stride)) & bits::mask(start);
        self.encoding.decode(shift, fields, next.into())
    }

    #[inline(never)]
    fn wide_holding(bytes: &[u8], base: u128, key: u128) -> Row {
        let leaf = Leaf::new(bytes, base);
        let row = leaf.floor(key).map(|index| leaf.row(index));
        row.filter(|row| key <= row.last).unwrap_or(Row::GAP)
    }

    #[inline(always)]
    fn field(&self, index: usize, field: usize) -> u128 {
        let widths = self.encoding.widths;
        let before: usize = widths[..field].iter().copied().map(usize::from).sum();
        bits::read(self.bytes, self.offset(index) * 8 + before, widths[field])
    }
}

/// A change to one row that only shifts the later ones.
pub struct Edit {
    at: usize,
    later: std::ops::Range<usize>,
    row: Option<RowBits>,
    stride: usize,
    len: usize,
}

impl Edit {
    #[inline(always)]
    pub fn size_after(&self) -> usize {
        HEADER + self.len * self.stride
    }

    #[inline(always)]
    pub fn apply(&self, leaf: &mut [u8]) {
        leaf.copy_within(self.later.clone(), self.size_after() - self.later.len());
        if let Some(row) = &self.row {
            row.write(&mut leaf[self.at..][..self.stride]);
        }
        leaf[LEN_OFFSET] = self.len as u8;
    }
}
