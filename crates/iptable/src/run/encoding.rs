//! How one leaf encodes its rows.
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
//! `base` is the first row's start, which the branch keeps as the leaf's key. `shift` counts the
//! low bits that no bound uses: 8 among /24s, 64 or more in most of IPv6.
//!
//! So that a new row seldom needs wider fields, they share the bits that are left in a row's last
//! byte, and `epoch` leaves as much room before the earliest expiry as there is after the latest.

use std::hint::select_unpredictable;

use super::bits::{NARROW, RowBits, width_of};
use super::row::{NEVER, Row};

#[derive(Clone, Copy)]
#[repr(Rust, packed(8))]
pub struct Encoding {
    pub widths: [u8; 4],
    pub shift: u8,
    /// The bytes of a row.
    pub stride: u8,
    pub base: u128,
    pub epoch: u64,
}

impl Encoding {
    pub fn fitting(rows: &[Row]) -> Self {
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
        Self {
            widths,
            shift,
            stride,
            base,
            epoch: soonest.saturating_sub(spare_times / 2),
        }
    }

    /// Whether one load reads a whole row. The size field is never empty, so no other field then has
    /// all 64 bits.
    #[inline(always)]
    pub fn is_narrow(&self) -> bool {
        self.stride <= 8 && self.widths[1] < 64
    }

    #[inline(always)]
    pub fn address(&self, start: u128) -> u128 {
        self.base.wrapping_add(start << self.shift)
    }

    #[inline(always)]
    pub fn expiry(&self, field: u64) -> u64 {
        select_unpredictable(
            field == 0,
            NEVER,
            self.epoch.wrapping_add(field).wrapping_sub(1),
        )
    }

    /// `next` is the next row's start field.
    #[inline(always)]
    pub fn decode(&self, shift: u8, [start, size, value, expiry]: [u128; 4], next: u128) -> Row {
        let end = select_unpredictable(size == 0, next, start.wrapping_add(size));
        Row {
            first: self.base.wrapping_add(start << shift),
            last: self.base.wrapping_add(end << shift).wrapping_sub(1),
            value: value as u32,
            expiry: self.expiry(expiry as u64),
        }
    }

    /// `next` is the next row's first address.
    #[inline(always)]
    pub fn encode(&self, row: &Row, next: Option<u128>) -> [u128; 4] {
        let size = ((row.last - row.first) >> self.shift).saturating_add(1);
        // A size that fits is kept, so that removing the next row need not touch this one.
        let is_implied = (width_of(size) > self.widths[1]) & touches(row, next);
        let expiry = if row.expiry == NEVER {
            0
        } else {
            row.expiry - self.epoch + 1
        };
        [
            (row.first - self.base) >> self.shift,
            select_unpredictable(is_implied, 0, size),
            row.value.into(),
            expiry.into(),
        ]
    }

    /// `None` if the row does not fit the widths or the shift.
    #[inline(always)]
    pub fn try_encode(&self, row: &Row, next: Option<u128>) -> Option<RowBits> {
        let fields = self.encode(row, next);
        let fits = (row.first | !row.last).trailing_zeros() >= self.shift.into()
            && (0..4).all(|field| width_of(fields[field]) <= self.widths[field]);
        fits.then(|| match self.is_narrow() {
            true => RowBits::from_word(self.word(fields)),
            false => RowBits::new(fields, self.widths),
        })
    }

    /// A narrow row.
    #[inline(always)]
    pub fn word(&self, fields: [u128; 4]) -> u64 {
        (0..4).rev().fold(0, |word, field| {
            word << self.widths[field] | fields[field] as u64
        })
    }
}

/// Widens fields to fill a row's last byte, and returns the widths and the row's bytes. The start,
/// and the expiry if there is one, get a bit first: new rows outgrow those most often.
fn fill_bytes(mut widths: [u8; 4]) -> ([u8; 4], u8) {
    let bits: usize = widths.into_iter().map(usize::from).sum();
    let expiry = if widths[3] == 0 { 2 } else { 3 };
    for field in [0, expiry, 2, 1, expiry, 0, 2]
        .into_iter()
        .take(bits.wrapping_neg() % 8)
    {
        widths[field] += u8::from(widths[field] < NARROW);
    }
    (widths, bits.div_ceil(8) as u8)
}

fn touches(row: &Row, next: Option<u128>) -> bool {
    next.is_some_and(|next| next - 1 == row.last)
}

/// Each row with the start of the one after it.
pub fn with_next(rows: &[Row]) -> impl Iterator<Item = (&Row, Option<u128>)> {
    rows.iter()
        .enumerate()
        .map(|(index, row)| (row, rows.get(index + 1).map(|next| next.first)))
}
