//! Writing chunks.

use std::iter::Peekable;

use bloomrange_base::Chunk;
use bloomrange_base::chunk::seal;
use foldhash::HashMap;

use super::format::{Ending, MAGIC, VERSION, cursor_after, tag};
use crate::address::Family;
use crate::numbering::Numbering;
use crate::record::Field;
use crate::run::{NEVER, Row};
use crate::varint;

/// A chunk ends when loading it would take about a millisecond. A plain range costs 1.
const BUDGET: usize = 24_000;
const EXPIRY_COST: usize = 8;
const RECORD_COST: usize = 16;
const NAME_COST: usize = 16;
const BYTES_PER_COST: usize = 16;

/// A range whose value is its record's number at the source.
pub type Item = (Family, Row);

/// All the chunks of sorted items that do not change meanwhile, with each record written once.
/// They leave a load unfinished if it is to `resume` after some cursor.
pub fn snapshot<'a, F: Iterator<Item = Field<'a>> + Clone>(
    items: impl Iterator<Item = Item>,
    fields: impl Fn(u32) -> F,
    resume: Option<u64>,
) -> impl Iterator<Item = Chunk> {
    let (mut items, mut numbering, mut previous) = (items.peekable(), Numbering::default(), 0);
    let ending = resume.map_or(Ending::Finished, Ending::Resume);
    std::iter::from_fn(move || {
        items.peek()?;
        let known = numbering.len();
        let number = |record| numbering.number(record);
        let (chunk, _) = write(previous, &mut items, (known, number), &fields, ending);
        previous = chunk.cursor;
        Some(chunk)
    })
}

/// The chunk after the cursor `previous`, and the last item in it if more are left.
///
/// `known` records have numbers from earlier chunks. `number` tells a record's if it has one, and
/// otherwise gives it the next.
pub fn write<'a, F: Iterator<Item = Field<'a>> + Clone>(
    previous: u64,
    items: &mut Peekable<impl Iterator<Item = Item>>,
    (known, mut number): (u32, impl FnMut(u32) -> Option<u32>),
    fields: impl Fn(u32) -> F,
    last_ending: Ending,
) -> (Chunk, Option<Item>) {
    let mut writer = Writer::default();
    writer.data.extend(MAGIC);
    writer.data.push(VERSION);
    varint::put(&mut writer.data, previous);
    varint::put(&mut writer.data, known);
    while writer.cost + writer.data.len() / BYTES_PER_COST < BUDGET
        && let Some(item) = items.next()
    {
        writer.range(item, &mut number, &fields);
    }
    let last = writer.last.filter(|_| items.peek().is_some());
    let ending = if last.is_some() {
        Ending::More
    } else {
        last_ending
    };

    let mut data = writer.data;
    let (kind, resume) = match ending {
        Ending::More => (0, 0),
        Ending::Finished => (1, 0),
        Ending::Resume(cursor) => (2, cursor),
    };
    data.push(kind);
    data.extend(resume.to_le_bytes());
    seal(&mut data);
    let cursor = cursor_after(previous, ending, &data);
    (Chunk { cursor, data }, last)
}

#[derive(Default)]
struct Writer<'a> {
    data: Vec<u8>,
    names: HashMap<&'a [u8], u32>,
    last: Option<Item>,
    cost: usize,
}

impl<'a> Writer<'a> {
    #[inline]
    fn range<F: Iterator<Item = Field<'a>> + Clone>(
        &mut self,
        (family, row): Item,
        mut number: impl FnMut(u32) -> Option<u32>,
        fields: impl Fn(u32) -> F,
    ) {
        let last = self.last.replace((family, row));
        let neighbour = last.filter(|last| last.0 == family).map(|last| last.1);
        let tag_at = self.data.len();
        self.data.push(0);
        let mut bits = if family == Family::V6 { tag::IPV6 } else { 0 };
        if neighbour.is_some_and(|before| before.last.checked_add(1) == Some(row.first)) {
            bits |= tag::ADJACENT;
        } else {
            self.scaled(row.first - neighbour.map_or(0, |before| before.first));
        }
        if row.first == row.last {
            bits |= tag::SINGLE_ADDRESS;
        } else {
            self.scaled((row.last - row.first).wrapping_add(1));
        }
        if row.expiry != NEVER {
            bits |= tag::EXPIRES;
            varint::put(&mut self.data, row.expiry);
            self.cost += EXPIRY_COST;
        }
        if last.is_some_and(|(_, before)| before.value == row.value) {
            bits |= tag::SAME_RECORD;
        } else if let Some(number) = number(row.value) {
            varint::put(&mut self.data, number);
        } else {
            bits |= tag::NEW_RECORD;
            self.record(fields(row.value));
        }
        self.data[tag_at] = bits;
        self.cost += 1;
    }

    /// Bounds mostly fall on round numbers, so their trailing zeros are counted, not written.
    #[inline]
    fn scaled(&mut self, number: u128) {
        let zeros = number.trailing_zeros() % u128::BITS;
        self.data.push(zeros as u8);
        varint::put(&mut self.data, number >> zeros);
    }

    fn record(&mut self, fields: impl Iterator<Item = Field<'a>> + Clone) {
        let count = fields.clone().count();
        varint::put(&mut self.data, count as u64);
        for (name, value) in fields {
            let next = self.names.len() as u32;
            let number = *self.names.entry(name).or_insert(next);
            varint::put(&mut self.data, number);
            if number == next {
                varint::put_bytes(&mut self.data, name);
                self.cost += NAME_COST;
            }
            varint::put_bytes(&mut self.data, value);
        }
        self.cost += RECORD_COST + count;
    }
}
