//! Reading one chunk, and every check that needs no table.

use bloomrange_base::Limit;
use bloomrange_base::chunk::Reader;

use super::format::{ChunkError, Ending, MAGIC, MAX_RANGES, VERSION, cursor_after, tag};
use crate::address::Family;
use crate::limits::{FIELDS, MAX_CHUNK_BYTES, MAX_EXPIRY, check_record};
use crate::range::Range;
use crate::record::Field;
use crate::run::{NEVER, Row};
use crate::varint;

/// A chunk whose ranges are well formed and in order, and whose records are within limits.
#[derive(Default)]
pub struct Contents<'a> {
    /// Record numbers below this are those of earlier chunks. From it on, they index `records`.
    pub known_records: u32,
    /// A row's value is its record's number. Each of `records` is used, first in its turn.
    pub rows: Vec<(Family, Row)>,
    pub names: Vec<&'a [u8]>,
    fields: Vec<Field<'a>>,
    records: Vec<std::ops::Range<usize>>,
}

/// A chunk whose checksum holds.
pub struct Frame<'a> {
    pub previous: u64,
    pub cursor: u64,
    pub(super) ending: Ending,
    body: &'a [u8],
}

impl<'a> Frame<'a> {
    pub fn open(data: &'a [u8], limit: &impl Limit) -> Result<Self, ChunkError> {
        match data.strip_prefix(&MAGIC) {
            None | Some([]) => Err(ChunkError::NotAChunk),
            Some([VERSION, ..]) if data.len() > MAX_CHUNK_BYTES && limit.binds() => {
                Err(ChunkError::TooLarge(MAX_CHUNK_BYTES))
            }
            Some([VERSION, ..]) => Self::checked(data).ok_or(ChunkError::Damaged),
            Some(&[version, ..]) => Err(ChunkError::Version(version)),
        }
    }

    fn checked(sealed: &'a [u8]) -> Option<Self> {
        let (data, &resume) = Reader::sealed(sealed).ok()?.0.split_last_chunk()?;
        let (kind, data) = data.split_last()?;
        let ending = match (kind, u64::from_le_bytes(resume)) {
            (0, 0) => Ending::More,
            (1, 0) => Ending::Finished,
            (2, cursor @ 1..) => Ending::Resume(cursor),
            _ => return None,
        };
        let mut body = data.get(MAGIC.len() + 1..)?;
        let previous = varint::take(&mut body)?;
        Some(Self {
            previous,
            cursor: cursor_after(previous, ending, sealed),
            ending,
            body,
        })
    }

    pub fn contents(&self, limit: &impl Limit) -> Result<Contents<'a>, ChunkError> {
        let mut contents = Contents::default();
        contents.read(self.body).ok_or(ChunkError::Damaged)?;
        contents
            .records()
            .try_for_each(|fields| check_record(fields, limit))?;
        Ok(contents)
    }
}

impl<'a> Contents<'a> {
    pub fn records(&self) -> impl ExactSizeIterator<Item = &[Field<'a>]> {
        self.records
            .iter()
            .map(|span| self.fields.get(span.clone()).unwrap_or_default())
    }

    fn read(&mut self, mut input: &'a [u8]) -> Option<()> {
        self.known_records = varint::take(&mut input)?;
        self.rows.reserve(MAX_RANGES.min(input.len() / 3));
        while let Some(&bits) = input.split_off_first() {
            let (family, first, last) = self.bounds(bits, &mut input)?;
            let expiry = match bits & tag::EXPIRES {
                0 => NEVER,
                _ => varint::take(&mut input).filter(|&expiry| expiry <= MAX_EXPIRY)?,
            };
            let next_record = self.known_records.checked_add(self.records.len() as u32)?;
            let value = match bits & !(tag::NEW_RECORD - 1) {
                0 => varint::take(&mut input).filter(|&number| number < next_record)?,
                tag::SAME_RECORD => self.rows.last()?.1.value,
                tag::NEW_RECORD => self.record(&mut input).map(|()| next_record)?,
                _ => return None,
            };
            if self.rows.len() == MAX_RANGES {
                return None;
            }
            self.rows.push((
                family,
                Row {
                    first,
                    last,
                    value,
                    expiry,
                },
            ));
        }
        Some(())
    }

    #[inline]
    fn bounds(&self, bits: u8, input: &mut &[u8]) -> Option<(Family, u128, u128)> {
        let family = if bits & tag::IPV6 == 0 {
            Family::V4
        } else {
            Family::V6
        };
        let before = self.rows.last();
        let neighbour = before
            .filter(|before| before.0 == family)
            .map(|before| before.1);
        let first = match bits & tag::ADJACENT {
            0 => scaled(input)?.checked_add(neighbour.map_or(0, |before| before.first))?,
            _ => neighbour?.last.checked_add(1)?,
        };
        let last = match bits & tag::SINGLE_ADDRESS {
            0 => first.checked_add(scaled(input)?.wrapping_sub(1))?,
            _ => first,
        };
        let in_order = before
            .is_none_or(|&(before, row)| (before, row.first, row.last) < (family, first, last));
        let range = Range::from_bits(family, first, last).ok()?;
        (in_order && range.family() == family).then_some((family, first, last))
    }

    fn record(&mut self, input: &mut &'a [u8]) -> Option<()> {
        let start = self.fields.len();
        for _ in 0..varint::take(input).filter(|&count| count <= FIELDS.stored)? {
            let number: usize = varint::take(input)?;
            if number == self.names.len() {
                self.names.push(varint::take_bytes(input)?);
            }
            self.fields
                .push((self.names.get(number)?, varint::take_bytes(input)?));
        }
        self.records.push(start..self.fields.len());
        Some(())
    }
}

#[inline]
fn scaled(input: &mut &[u8]) -> Option<u128> {
    let zeros = *input.split_off_first()?;
    varint::shifted(varint::take(input)?, zeros.into())
}
