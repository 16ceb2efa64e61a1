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
//! low bits that no bound uses: 8 among /24s, 64 or more in most of IPv6. `epoch` takes the block's
//! last eight bytes, which also let any field be read with one load.
//!
//! So that a new row seldom needs more room, the block fills its size class of the allocator, the
//! fields share the bits that are left in a row's last byte, and `epoch` leaves as much room before
//! the earliest expiry as there is after the latest.

use std::hint::select_unpredictable;

use bloomrange_base::Defragmenter;

use super::bits::{self, NARROW, RowBits, width_of};
use super::guide::last_passing;
use super::key::Key;
use super::row::{NEVER, Row};
use crate::heap::{allocated, prefetch_lines, resize};

pub const LEAF_ROWS: usize = 64;
const TAIL: usize = size_of::<u64>();

#[derive(Clone)]
pub struct Leaf {
    bytes: Box<[u8]>,
    widths: [u8; 4],
    shift: u8,
    stride: u8,
    len: u8,
}

impl Leaf {
    /// Takes 1 to [`LEAF_ROWS`] rows.
    pub fn pack(rows: &[Row]) -> Self {
        let (base, last_start) = (rows[0].first, rows[rows.len() - 1].first);
        let (mut bounds, mut spans, mut values, mut soonest, mut after_latest) =
            (0, 0, 0, NEVER, 0);
        for (row, next) in with_next(rows) {
            bounds |= row.first | !row.last;
            spans = spans.max(select_unpredictable(
                touches(row, next),
                0,
                row.last - row.first,
            ));
            values |= row.value;
            soonest = soonest.min(row.expiry);
            after_latest = after_latest.max(row.expiry.wrapping_add(1));
        }
        let shift = bounds.trailing_zeros().min(127) as u8;
        let times = after_latest.saturating_sub(soonest);
        let starts = (last_start - base) >> shift;
        let needed = [starts, (spans >> shift) + 1, values.into(), times.into()];
        let (widths, stride) = fill_bytes(needed.map(width_of));
        let spare_times = u64::MAX.unbounded_shr(64 - u32::from(widths[3])) - times;
        let epoch = soonest.saturating_sub(spare_times / 2);

        let mut leaf = Self {
            bytes: Box::default(),
            widths,
            shift,
            stride: stride as u8,
            len: rows.len() as u8,
        };
        let mut bytes = vec![0; allocated(rows.len() * stride + TAIL)];
        for (index, (row, next)) in with_next(rows).enumerate() {
            // Whole words spill into the next row or the tail, which are written afterwards.
            let place = &mut bytes[index * stride..][..stride.next_multiple_of(8)];
            leaf.write_fields(leaf.encode(base, epoch, row, next), place);
        }
        leaf.bytes = bytes.into();
        leaf.set_epoch(epoch);
        leaf
    }

    pub fn heap_bytes(&self) -> usize {
        self.bytes.len()
    }

    pub fn defragment(&mut self, mover: &mut impl Defragmenter) {
        mover.move_slice(&mut self.bytes);
    }

    pub fn len(&self) -> usize {
        self.len.into()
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

    /// The row that holds `key`, or else one whose expiry is 0. Every lookup comes through here.
    #[inline(always)]
    pub fn holding<K: Key>(&self, base: K, key: K) -> Row {
        if !self.is_narrow() || key < base {
            return self.wide_holding(base.bits(), key.bits());
        }
        // The mask changes nothing, but lets the compiler use 64-bit arithmetic for IPv4.
        let shift = self.shift & K::SHIFT_MASK;
        let start = K::from_bits(key.bits() - base.bits()).bits() >> shift;
        let at = self.floor_offset(u64::try_from(start).unwrap_or(u64::MAX));
        let row = self.narrow_row(base.bits(), shift, at);
        let last = K::from_bits(row.last);
        Row {
            first: K::from_bits(row.first).bits(),
            last: last.bits(),
            value: row.value,
            expiry: select_unpredictable(key <= last, row.expiry, 0),
        }
    }

    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch_lines::<8>(&self.bytes);
    }

    #[inline(always)]
    pub fn expiry(&self, index: usize) -> u64 {
        self.expiry_from(self.field(index, 3) as u64)
    }

    /// The index of the last row that starts at or before `key`.
    #[inline(always)]
    pub fn floor(&self, base: u128, key: u128) -> Option<usize> {
        let start = key.checked_sub(base)? >> self.shift;
        Some(if self.widths[0] <= NARROW {
            let at = self.floor_offset(u64::try_from(start).unwrap_or(u64::MAX));
            usize::from(at as u16 / u16::from(self.stride))
        } else {
            last_passing(self.len(), |index| self.field(index, 0) <= start)
        })
    }

    /// At `index`, takes out a row if `remove`, and puts in `new`. Gives up, having changed nothing,
    /// if the base or a field's width would have to change, or the leaf be too full or too empty.
    #[inline]
    pub fn splice_in_place(
        &mut self,
        base: u128,
        index: usize,
        remove: bool,
        new: Option<Row>,
    ) -> Option<()> {
        let stride = usize::from(self.stride);
        let (at, end) = (index * stride, self.len() * stride);
        let Some(row) = new else {
            if self.len() <= LEAF_ROWS / 4 || self.field(index.checked_sub(1)?, 1) == 0 {
                return None;
            }
            self.bytes.copy_within(at + stride..end, at);
            self.set_len(self.len - 1);
            return Some(());
        };
        let (epoch, after) = (self.epoch(), index + usize::from(remove));
        if row.expiry < epoch || (!remove && (index == 0 || self.len() == LEAF_ROWS)) {
            return None;
        }
        let next = (after < self.len()).then(|| self.first(base, after));
        let fields = self.encode(base, epoch, &row, next);
        let aligned = (row.first | !row.last).trailing_zeros() >= self.shift.into();
        let mut sizes = fields.into_iter().zip(self.widths);
        if !aligned || sizes.any(|(field, width)| width_of(field) > width) {
            return None;
        }
        if !remove {
            self.set_len(self.len + 1);
            self.bytes.copy_within(at..end, at + stride);
        }
        RowBits::new(fields, self.widths).write(&mut self.bytes[at..at + stride]);
        Some(())
    }

    /// Also moves the block to the size class for so many rows.
    #[inline]
    fn set_len(&mut self, len: u8) {
        self.len = len;
        let size = allocated(self.len() * usize::from(self.stride) + TAIL);
        if size != self.bytes.len() {
            let (epoch, room) = (self.epoch(), size.saturating_sub(self.bytes.len()));
            resize(&mut self.bytes, room, |bytes| bytes.resize(size, 0));
            self.set_epoch(epoch);
        }
    }

    /// The byte offset of the last row whose start field, which one load reads, is at most `start`.
    /// It always takes the steps that a full leaf needs, so that no branch depends on the leaf.
    #[inline(always)]
    fn floor_offset(&self, start: u64) -> usize {
        let (stride, mask) = (usize::from(self.stride), bits::mask(self.widths[0]));
        let last = usize::from(self.len.saturating_sub(1)) * stride;
        let (bytes, mut at) = (&self.bytes[..last + 8], 0);
        for step in (0..LEAF_ROWS.ilog2()).rev() {
            let probe = last.min(at + (stride << step));
            at = select_unpredictable(bits::word(bytes, probe) & mask <= start, probe, at);
        }
        at
    }

    /// `place` is the row's length rounded up to words.
    #[inline(always)]
    fn write_fields(&self, fields: [u128; 4], place: &mut [u8]) {
        if self.is_narrow() {
            let last_first = fields.into_iter().zip(self.widths).rev();
            let word = last_first.fold(0, |word, (field, width)| word << width | field as u64);
            place[..8].copy_from_slice(&word.to_le_bytes());
        } else {
            RowBits::new(fields, self.widths).write(place);
        }
    }

    /// Whether one load reads a whole row. The size field is never empty, so
    /// no other field then has all 64 bits.
    #[inline(always)]
    fn is_narrow(&self) -> bool {
        self.stride <= 8 && self.widths[1] < 64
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
    fn wide_holding(&self, base: u128, key: u128) -> Row {
        let row = self.floor(base, key).map(|index| self.row(base, index));
        row.filter(|row| key <= row.last).unwrap_or(Row::GAP)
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
            value: value as u32,
            expiry: self.expiry_from(expiry as u64),
        }
    }

    #[inline(always)]
    fn expiry_from(&self, field: u64) -> u64 {
        if self.widths[3] == 0 {
            return NEVER;
        }
        let time = self.epoch().wrapping_add(field).wrapping_sub(1);
        select_unpredictable(field == 0, NEVER, time)
    }

    #[inline(always)]
    fn encode(&self, base: u128, epoch: u64, row: &Row, next: Option<u128>) -> [u128; 4] {
        let size = ((row.last - row.first) >> self.shift).saturating_add(1);
        // A size that fits is kept, so that removing the next row need not touch this one.
        let size = if width_of(size) > self.widths[1] && touches(row, next) {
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

    fn set_epoch(&mut self, epoch: u64) {
        if let Some(tail) = self.bytes.last_chunk_mut() {
            *tail = epoch.to_le_bytes();
        }
    }
}

/// Widens fields to fill a row's last byte, and returns the widths and the row's bytes. The start,
/// and the expiry if there is one, get a bit first: new rows outgrow those most often.
fn fill_bytes(mut widths: [u8; 4]) -> ([u8; 4], usize) {
    let bits: usize = widths.into_iter().map(usize::from).sum();
    let expiry = if widths[3] == 0 { 2 } else { 3 };
    for field in [0, expiry, 2, 1, expiry, 0, 2]
        .into_iter()
        .take(bits.wrapping_neg() % 8)
    {
        widths[field] += u8::from(widths[field] < NARROW);
    }
    (widths, bits.div_ceil(8))
}

fn touches(row: &Row, next: Option<u128>) -> bool {
    next.is_some_and(|next| next - 1 == row.last)
}

/// Each row with the start of the one after it.
fn with_next(rows: &[Row]) -> impl Iterator<Item = (&Row, Option<u128>)> {
    rows.iter()
        .enumerate()
        .map(|(index, row)| (row, rows.get(index + 1).map(|next| next.first)))
}
