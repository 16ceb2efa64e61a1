//! A few dozen sorted, disjoint rows, each in as few bytes as this leaf's rows allow.
//!
//! A row is four bit fields, whose widths the leaf chooses:
//!
//! | Field  | Holds |
//! |--------|-------|
//! | start  | `(first - base) >> shift` |
//! | size   | `(last - first + 1) >> shift`, or 0 for "ends where the next row starts" |
//! | value  | the value |
//! | expiry | `expiry - epoch + 1`, or 0 for never |
//!
//! `base` is the first row's start, which the parent keeps as the leaf's key. `shift` counts the
//! low bits that no bound uses: 8 among /24s, 64 or more in most of IPv6. `epoch` takes the eight
//! bytes after the rows, which also let any field be read with one load.

use std::hint::select_unpredictable;

use super::bits::{self, NARROW, RowBits, width_of};
use super::search::last_passing;
use super::{Key, NEVER, Row};
use crate::heap::{prefetch, resize};

const TAIL: usize = size_of::<u64>();

#[derive(Clone, Default)]
pub struct Leaf {
    pub(super) bytes: Box<[u8]>,
    widths: [u8; 4],
    shift: u8,
    stride: u8,
    len: u8,
}

impl Leaf {
    /// Takes at most 255 rows.
    pub fn pack(rows: &[Row]) -> Self {
        let (Some(head), Some(end)) = (rows.first(), rows.last()) else {
            return Self::default();
        };
        let (mut bounds, mut spans, mut values, mut epoch, mut latest) = (0, 0, 0, NEVER, 0);
        for (row, next) in with_next(rows) {
            bounds |= row.first | !row.last;
            if !row.touches(next) {
                spans = spans.max(row.last - row.first);
            }
            values |= row.value;
            epoch = epoch.min(row.expiry);
            latest = latest.max(row.expiry.wrapping_add(1));
        }
        let shift = bounds.trailing_zeros().min(127) as u8;
        let widths = [
            (end.first - head.first) >> shift,
            (spans >> shift) + 1,
            values.into(),
            latest.saturating_sub(epoch).into(),
        ]
        .map(width_of);
        let stride = widths
            .into_iter()
            .map(usize::from)
            .sum::<usize>()
            .div_ceil(8);

        let mut leaf = Self {
            bytes: Box::default(),
            widths,
            shift,
            stride: stride as u8,
            len: rows.len() as u8,
        };
        let mut bytes = vec![0; rows.len() * stride + TAIL];
        for (index, (row, next)) in with_next(rows).enumerate() {
            // Whole words spill into the next row or the tail, which are written afterwards.
            let place = &mut bytes[index * stride..][..stride.next_multiple_of(8)];
            RowBits::new(leaf.encode(head.first, epoch, row, next), widths).write(place);
        }
        bytes[rows.len() * stride..].copy_from_slice(&epoch.to_le_bytes());
        leaf.bytes = bytes.into();
        leaf
    }

    pub fn len(&self) -> usize {
        self.len.into()
    }

    pub fn rows(&self, base: u128) -> impl Iterator<Item = Row> {
        (0..self.len()).map(move |index| self.row(base, index))
    }

    #[inline(always)]
    pub fn row(&self, base: u128, index: usize) -> Row {
        if self.is_narrow() {
            return self.narrow_row(base, self.shift, index * usize::from(self.stride));
        }
        let fields = [
            self.field(index, 0),
            self.field(index, 1),
            self.field(index, 2),
            self.field(index, 3),
        ];
        let next = if fields[1] == 0 {
            self.field(index + 1, 0)
        } else {
            0
        };
        self.decode(base, self.shift, fields, next)
    }

    /// The last row that starts at or before `key`. Every lookup comes through here.
    #[inline(always)]
    pub fn floor_row<K: Key>(&self, base: K, key: K) -> Option<Row> {
        if !self.is_narrow() {
            return self.wide_floor_row(base.bits(), key.bits());
        }
        // The mask changes nothing, but lets the compiler use 64-bit arithmetic for IPv4.
        let shift = self.shift & K::SHIFT_MASK;
        let start = K::from_bits(key.bits().checked_sub(base.bits())?).bits() >> shift;
        let (start, mask) = (
            u64::try_from(start).unwrap_or(u64::MAX),
            bits::mask(self.widths[0]),
        );
        let at = last_passing(self.len(), self.stride.into(), |at| {
            bits::word(&self.bytes, at) & mask <= start
        });
        let row = self.narrow_row(base.bits(), shift, at);
        Some(Row {
            first: K::from_bits(row.first).bits(),
            last: K::from_bits(row.last).bits(),
            ..row
        })
    }

    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch(&self.bytes, 0, 8);
    }

    #[inline(always)]
    pub fn value(&self, index: usize) -> u64 {
        self.field(index, 2) as u64
    }

    #[inline(always)]
    pub fn expiry(&self, index: usize) -> u64 {
        self.expiry_from(self.field(index, 3) as u64)
    }

    /// The index of the last row that starts at or before `key`.
    #[inline(always)]
    pub fn floor(&self, base: u128, key: u128) -> Option<usize> {
        let start = key.checked_sub(base).filter(|_| self.len > 0)? >> self.shift;
        let (width, stride) = (self.widths[0], usize::from(self.stride));
        Some(if width <= NARROW {
            let (start, mask) = (u64::try_from(start).unwrap_or(u64::MAX), bits::mask(width));
            last_passing(self.len(), 1, |index| {
                bits::word(&self.bytes, index * stride) & mask <= start
            })
        } else {
            last_passing(self.len(), 1, |index| self.field(index, 0) <= start)
        })
    }

    /// At `index`, takes out a row if `remove`, and puts in `new`. Returns the new base.
    pub fn splice(&mut self, base: u128, index: usize, remove: bool, new: Option<Row>) -> u128 {
        if self.splice_in_place(base, index, remove, new).is_some() {
            return base;
        }
        let mut rows = Vec::with_capacity(self.len() + 1);
        rows.extend(self.rows(base));
        rows.splice(index..index + usize::from(remove), new);
        *self = Self::pack(&rows);
        rows.first().map_or(0, |row| row.first)
    }

    /// Gives up, having changed nothing, if the base or a field's width would have to change.
    fn splice_in_place(
        &mut self,
        base: u128,
        index: usize,
        remove: bool,
        new: Option<Row>,
    ) -> Option<()> {
        let stride = usize::from(self.stride);
        let (at, after) = (index * stride, index + usize::from(remove));
        let Some(row) = new else {
            if self.field(index.checked_sub(1)?, 1) == 0 {
                return None;
            }
            resize(&mut self.bytes, 0, |bytes| {
                drop(bytes.drain(at..at + stride))
            });
            self.len -= 1;
            return Some(());
        };
        if (index == 0 && !remove) || row.expiry < self.epoch() {
            return None;
        }
        let next = (after < self.len()).then(|| self.first(base, after));
        let fields = self.encode(base, self.epoch(), &row, next);
        let aligned = (row.first | !row.last).trailing_zeros() >= self.shift.into();
        if !aligned
            || fields
                .into_iter()
                .zip(self.widths)
                .any(|(field, max)| width_of(field) > max)
        {
            return None;
        }
        if !remove {
            resize(&mut self.bytes, stride, |bytes| {
                let end = bytes.len();
                bytes.resize(end + stride, 0);
                bytes.copy_within(at..end, at + stride);
            });
            self.len += 1;
        }
        RowBits::new(fields, self.widths).write(&mut self.bytes[at..at + stride]);
        Some(())
    }

    /// Whether there are rows, and one load reads a whole one. The size field is never empty, so
    /// no other field then has all 64 bits.
    #[inline(always)]
    fn is_narrow(&self) -> bool {
        (1..=8).contains(&self.stride) && self.widths[1] < 64
    }

    #[inline(always)]
    fn narrow_row(&self, base: u128, shift: u8, at: usize) -> Row {
        let mut word = bits::word(&self.bytes, at);
        let mut take = |width: u8| {
            let field = word & bits::mask(width);
            word >>= width;
            u128::from(field)
        };
        let [start, size, value, expiry] = self.widths;
        let next = bits::word(&self.bytes, at + usize::from(self.stride)) & bits::mask(start);
        self.decode(
            base,
            shift,
            [take(start), take(size), take(value), take(expiry)],
            next.into(),
        )
    }

    #[inline(never)]
    fn wide_floor_row(&self, base: u128, key: u128) -> Option<Row> {
        Some(self.row(base, self.floor(base, key)?))
    }

    #[inline(always)]
    fn decode(
        &self,
        base: u128,
        shift: u8,
        [start, size, value, expiry]: [u128; 4],
        next: u128,
    ) -> Row {
        let end = select_unpredictable(size == 0, next, start.wrapping_add(size));
        Row {
            first: base.wrapping_add(start << shift),
            last: base.wrapping_add(end << shift).wrapping_sub(1),
            value: value as u64,
            expiry: self.expiry_from(expiry as u64),
        }
    }

    #[inline(always)]
    fn expiry_from(&self, field: u64) -> u64 {
        field
            .checked_sub(1)
            .map_or(NEVER, |late| self.epoch() + late)
    }

    #[inline(always)]
    fn encode(&self, base: u128, epoch: u64, row: &Row, next: Option<u128>) -> [u128; 4] {
        let size = ((row.last - row.first) >> self.shift).saturating_add(1);
        // A size that fits is kept, so that removing the next row need not touch this one.
        let size = if width_of(size) > self.widths[1] && row.touches(next) {
            0
        } else {
            size
        };
        let expiry = if row.expiry == NEVER {
            0
        } else {
            row.expiry - epoch + 1
        };
        [
            (row.first - base) >> self.shift,
            size,
            row.value.into(),
            expiry.into(),
        ]
    }

    #[inline(always)]
    fn field(&self, index: usize, field: usize) -> u128 {
        let offset: usize = self.widths[..field].iter().copied().map(usize::from).sum();
        bits::read(
            &self.bytes,
            index * usize::from(self.stride) * 8 + offset,
            self.widths[field],
        )
    }

    #[inline(always)]
    fn first(&self, base: u128, index: usize) -> u128 {
        base.wrapping_add(self.field(index, 0) << self.shift)
    }

    fn epoch(&self) -> u64 {
        self.bytes
            .last_chunk()
            .copied()
            .map_or(0, u64::from_le_bytes)
    }
}

/// Each row with the start of the one after it.
fn with_next(rows: &[Row]) -> impl Iterator<Item = (&Row, Option<u128>)> {
    rows.iter()
        .enumerate()
        .map(|(index, row)| (row, rows.get(index + 1).map(|next| next.first)))
}
