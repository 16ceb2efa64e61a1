//! Our chunk format. RDB values are these same chunks.
//!
//! All is little-endian, and each chunk ends with the CRC-32 of what comes before it.
//!
//! ```text
//! first:  "brcuck", u16 version, u32 stamp, f64 error rate, u64 capacity, u8 doublings, u64 items,
//!         u64 deletes, u64 sweep, u64 records, u16 tables, u8 1 if the first table is bare,
//!         u64 entries of each table, then the stream's first 15 MiB
//! later:  u32 stamp, u64 offset, the stream's next 15 MiB
//! stream: the records in ascending order, then each table's slots, unless it is bare
//! record: u16 table, u16 0 for the stash or 1 for a counter, u32 bucket, u64 fingerprint, u64 count
//! ```
//!
//! An add can move a fingerprint from a part that has not been sent to one that has. So the stamp
//! changes with every write, and a filter that fits in one chunk is sent in one.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use bloomrange_base::chunk::{Damaged, Reader, cutter, seal};
use bloomrange_base::{Chunk, Limit, catalog, unite};

use super::filter::Nested;
use super::shape::Shape;
use super::table::{self, Class};
use crate::cuckoo::chunk_error::{ChunkError, ensure};
use crate::cuckoo::spec::Spec;

const MAGIC: &[u8] = b"brcuck";
const VERSION: u16 = catalog::CUCKOO.version as u16;
const RECORD_BYTES: u64 = 24;
/// A whole number of records, and room for 10 million items at 1%.
const CHUNK_BYTES: u64 = 15 << 20;

/// A cursor is part of the stamp above the number of chunks sent, or above `FINISHED`. It stays
/// below 2^53 for clients that hold integers in doubles.
const NUMBER_BITS: u32 = 24;
const FINISHED: u64 = (1 << NUMBER_BITS) - 1;

/// What all the chunks of one dump agree on.
#[derive(Clone, Copy)]
pub struct Dump {
    stamp: u32,
    records: u64,
    /// Of the stream.
    pub length: u64,
}

impl Dump {
    fn new(filter: &Nested, stamp: u32, records: u64) -> Self {
        let slots = filter
            .tables
            .iter()
            .map(|table| table.slots.bytes.len() as u64);
        Self {
            stamp,
            records,
            length: records * RECORD_BYTES + slots.sum::<u64>(),
        }
    }

    /// Equal filters give equal chunks.
    pub fn of(filter: &Nested) -> Self {
        Self::new(
            filter,
            0,
            filter.tables.iter().map(table::Table::records).sum(),
        )
    }

    /// The part of the stream that a chunk carries.
    fn part(self, offset: u64) -> Range<u64> {
        offset..self.length.min(offset + CHUNK_BYTES)
    }

    fn cursor(self, sent: u64) -> u64 {
        let number = if sent == self.length {
            FINISHED
        } else {
            sent / CHUNK_BYTES
        };
        (1 << 28 | u64::from(self.stamp >> 4)) << NUMBER_BITS | number
    }
}

/// The chunk after the one with this cursor, for a client that may write between calls.
pub fn scan(filter: &Nested, cursor: u64) -> Result<Option<Chunk>, ChunkError> {
    if cursor & FINISHED == FINISHED {
        return Ok(None);
    }
    if filter.dump_id.get() == 0 {
        filter
            .dump_id
            .set(RandomState::new().hash_one(0) as u32 | 1);
    }
    let mut dump = Dump {
        stamp: filter.dump_id.get(),
        ..Dump::of(filter)
    };
    // Every write changes one of the header's counts.
    dump.stamp = crc32fast::hash(&header(filter, dump, 0));
    let offset = (cursor & FINISHED) * CHUNK_BYTES;
    let follows = offset > 0 && offset < dump.length && cursor == dump.cursor(offset);
    ensure(cursor == 0 || follows, ChunkError::ChangedDuringDump)?;
    Ok(Some(chunk(filter, dump, offset)))
}

/// The chunks that carry the stream as far as `end`.
pub fn up_to(filter: &Nested, dump: Dump, end: u64) -> impl Iterator<Item = Chunk> {
    ((0..end.min(dump.length).max(1)).step_by(CHUNK_BYTES as usize))
        .map(move |offset| chunk(filter, dump, offset))
}

/// With room for so many more bytes.
fn header(filter: &Nested, dump: Dump, more: usize) -> Vec<u8> {
    let mut out = Vec::with_capacity(64 + 8 * filter.tables.len() + more);
    out.extend(MAGIC);
    out.extend(VERSION.to_le_bytes());
    out.extend(dump.stamp.to_le_bytes());
    out.extend(filter.error_rate.to_le_bytes());
    out.extend(filter.tables[0].shape.capacity.to_le_bytes());
    out.push(filter.doublings);
    for field in [filter.items, filter.deletes, filter.sweep, dump.records] {
        out.extend(field.to_le_bytes());
    }
    out.extend((filter.tables.len() as u16).to_le_bytes());
    out.push(filter.tables[0].is_bare().into());
    for table in &filter.tables {
        out.extend(table.entries.to_le_bytes());
    }
    out
}

fn chunk(filter: &Nested, dump: Dump, offset: u64) -> Chunk {
    let part = dump.part(offset);
    let (cursor, more) = (dump.cursor(part.end), (part.end - offset) as usize + 4);
    let mut data = if offset == 0 {
        header(filter, dump, more)
    } else {
        let mut data = Vec::with_capacity(12 + more);
        data.extend(dump.stamp.to_le_bytes());
        data.extend(offset.to_le_bytes());
        data
    };
    let mut cut = cutter(part);
    let wanted = cut((dump.records * RECORD_BYTES) as usize);
    if !wanted.is_empty() {
        let [skipped, taken] = [wanted.start, wanted.len()].map(|n| n / RECORD_BYTES as usize);
        for ((table, kind, class), count) in records(filter).skip(skipped).take(taken) {
            data.extend(table.to_le_bytes());
            data.extend(kind.to_le_bytes());
            data.extend(class.bucket.to_le_bytes());
            data.extend(class.fingerprint.to_le_bytes());
            data.extend(count.to_le_bytes());
        }
    }
    for bytes in filter.tables.iter().map(|table| &table.slots.bytes) {
        data.extend(&bytes[cut(bytes.len())]);
    }
    seal(&mut data);
    Chunk { cursor, data }
}

const STASHED: u16 = 0;
const COUNTER: u16 = 1;

/// A record's table, kind and class, which is also its place in the order.
type RecordKey = (u16, u16, Class);

fn records(filter: &Nested) -> impl DoubleEndedIterator<Item = (RecordKey, u64)> {
    (filter.tables.iter().enumerate()).flat_map(|(place, table)| {
        let place = place as u16;
        let stashed = (table.stash.iter()).map(move |&class| ((place, STASHED, class), 1));
        let counters = table.counters.iter();
        stashed.chain(counters.map(move |(&class, &count)| ((place, COUNTER, class), count)))
    })
}

/// The cursor tells it from a classic filter's slots, which may start with any bytes.
pub fn is_first(cursor: u64, data: &[u8]) -> bool {
    cursor >> NUMBER_BITS >> 28 == 1 && data.starts_with(MAGIC)
}

/// The filter as far as its first chunk fills it, and how much of the stream that was.
pub fn begin(
    cursor: u64,
    data: &[u8],
    limit: &impl Limit,
) -> Result<(Nested, Dump, u64), ChunkError> {
    let mut reader = Reader(Reader::sealed(data)?.0.strip_prefix(MAGIC).ok_or(Damaged)?);
    let version = reader.u16()?;
    ensure(version == VERSION, ChunkError::NewerFormat(version))?;
    let stamp = reader.u32()?;
    let (error_rate, capacity, doublings) = (reader.f64()?, reader.u64()?, reader.u8()?);
    let (items, deletes, sweep) = (reader.u64()?, reader.u64()?, reader.u64()?);
    let (records, tables) = (reader.u64()?, reader.u16()?);
    let is_possible = Spec::ERROR_RATES.contains(&error_rate)
        && (1..=Spec::MAX_NESTED_CAPACITY).contains(&capacity)
        && u32::from(doublings) <= Spec::EXPANSIONS.end().ilog2()
        && (tables == 1 || tables > 1 && doublings > 0)
        && records < 1 << 40;
    ensure(is_possible, ChunkError::Damaged)?;

    let mut shapes = vec![Shape::first(capacity, error_rate, doublings > 0)];
    for _ in 1..tables {
        shapes.push(Shape::next(shapes.iter().copied(), error_rate, doublings).ok_or(Damaged)?);
    }
    let mut filter = Nested::empty(&shapes, error_rate, doublings, limit)?;
    match (reader.u8()?, filter.tables[0].is_bare()) {
        (0, true) => filter.tables[0].furnish(),
        (0, false) | (1, true) => {}
        _ => return Err(ChunkError::Damaged),
    }
    if records > 0 {
        limit.admit(filter.memory(), records * table::RECORD_BYTES)?;
    }
    for table in &mut filter.tables {
        table.entries = reader.u64()?;
        ensure(table.entries <= table.shape.capacity, ChunkError::Damaged)?;
    }
    let is_in_newest = shapes.last().is_some_and(|shape| sweep < shape.buckets);
    ensure(is_in_newest, ChunkError::Damaged)?;
    (filter.items, filter.deletes, filter.sweep) = (items, deletes, sweep);

    let dump = Dump::new(&filter, stamp, records);
    let received = fill(&mut filter, dump, 0, cursor, reader.0)?;
    Ok((filter, dump, received))
}

/// Takes the chunk that follows `received` bytes, or changes nothing. Returns the new total.
pub fn push(
    filter: &mut Nested,
    dump: Dump,
    received: u64,
    cursor: u64,
    data: &[u8],
) -> Result<u64, ChunkError> {
    let mut reader = Reader::sealed(data)?;
    let follows = (reader.u32()?, reader.u64()?) == (dump.stamp, received);
    ensure(follows, ChunkError::Stray)?;
    fill(filter, dump, received, cursor, reader.0)
}

fn fill(
    filter: &mut Nested,
    dump: Dump,
    offset: u64,
    cursor: u64,
    bytes: &[u8],
) -> Result<u64, ChunkError> {
    let part = dump.part(offset);
    ensure(bytes.len() as u64 == part.end - offset, ChunkError::Damaged)?;
    ensure(cursor == dump.cursor(part.end), ChunkError::Stray)?;
    let mut cut = cutter(part.clone());
    let (records, mut slots) = bytes.split_at(cut((dump.records * RECORD_BYTES) as usize).len());
    for ((place, kind, class), count) in read_records(filter, Reader(records))? {
        let table = &mut filter.tables[usize::from(place)];
        match kind {
            STASHED => drop(table.stash.insert(class)),
            _ => drop(table.counters.insert(class, count)),
        }
    }
    for array in filter.tables.iter_mut().map(|table| &mut table.slots.bytes) {
        let range = cut(array.len());
        let (piece, rest) = slots.split_at(range.len());
        unite(&mut array[range], piece);
        slots = rest;
    }
    Ok(part.end)
}

fn read_records(filter: &Nested, mut reader: Reader) -> Result<Vec<(RecordKey, u64)>, Damaged> {
    let mut last = records(filter).next_back().map(|(key, _)| key);
    let mut read = Vec::with_capacity(reader.0.len() / RECORD_BYTES as usize);
    while !reader.0.is_empty() {
        let (place, kind) = (reader.u16()?, reader.u16()?);
        let (bucket, fingerprint, count) = (reader.u32()?, reader.u64()?, reader.u64()?);
        let shape = filter.tables.get(usize::from(place)).ok_or(Damaged)?.shape;
        let class = Class {
            bucket,
            fingerprint,
        };
        let is_possible = matches!((kind, count), (STASHED, 1) | (COUNTER, 1..))
            && u64::from(bucket) < shape.buckets
            && fingerprint >> shape.width == 0
            && last < Some((place, kind, class));
        if !is_possible {
            return Err(Damaged);
        }
        last = Some((place, kind, class));
        read.push(((place, kind, class), count));
    }
    Ok(read)
}
