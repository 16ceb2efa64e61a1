//! RedisBloom's stored forms.
//!
//! ```text
//! RDB:    unsigned tables, buckets, items, deletes, bucket size, max iterations, expansion;
//!         for each table: unsigned buckets, string slots
//! header: u64 items, buckets, deletes, tables; u16 bucket size, max iterations, expansion
//! ```
//!
//! The header is the chunk with cursor 1. The slots follow, never across two tables, each chunk with
//! the cursor 1 + the bytes sent so far.

use std::ops::Range;

use bloomrange_base::chunk::Reader;
use bloomrange_base::{Chunk, Limit, RdbReader, RdbWriter, catalog};

use super::filter::{Classic, Geometry};
use crate::cuckoo::chunk_error::{ChunkError, ensure};
use crate::cuckoo::spec::Spec;

pub const HEADER_CURSOR: u64 = 1;
const HEADER_BYTES: usize = 38;
const CHUNK_BYTES: usize = 16 << 20;

pub fn save(filter: &Classic, rdb: &mut impl RdbWriter) {
    let report = filter.report();
    for field in [
        report.tables,
        report.buckets,
        report.items,
        report.deletes,
        report.bucket_size,
        report.max_iterations,
        report.expansion,
    ] {
        rdb.unsigned(field);
    }
    for table in &filter.tables {
        rdb.unsigned(table.locator.buckets);
        rdb.bytes(&table.slots);
    }
}

pub fn load(
    rdb: &mut impl RdbReader,
    version: u32,
    limit: &impl Limit,
) -> bloomrange_base::Result<Classic> {
    if version < catalog::CLASSIC_CUCKOO.version {
        return Err(format!(
            "cuckoo filter encoding {version}, from RedisBloom 2.0 or earlier, has another hash: \
             add its items to a new filter"
        )
        .into());
    }
    if version > catalog::CLASSIC_CUCKOO.version {
        return Err(format!("cuckoo filter encoding {version} needs a newer bloomrange").into());
    }
    let (count, buckets) = (rdb.unsigned()?, rdb.unsigned()?);
    let (items, deletes) = (rdb.unsigned()?, rdb.unsigned()?);
    let sizes = [rdb.unsigned()?, rdb.unsigned()?, rdb.unsigned()?];
    let (geometry, max_iterations) =
        check(count, buckets, sizes).ok_or("the cuckoo filter has impossible sizes")?;
    let (mut tables, mut held) = (Vec::with_capacity(count as usize), 0);
    for place in 0..count as usize {
        limit.admit(held, geometry.bytes_at(place))?;
        let (buckets, table) = (rdb.unsigned()?, geometry.table(place, rdb.bytes()?));
        if (buckets, table.slots.len() as u64) != (table.locator.buckets, geometry.bytes_at(place))
        {
            return Err("a table of the cuckoo filter has the wrong size".into());
        }
        held += geometry.bytes_at(place);
        tables.push(table);
    }
    Ok(Classic {
        items,
        deletes,
        ..Classic::from_tables(tables, geometry, max_iterations)
    })
}

/// Only powers of two keep a bucket its partner's partner, in every table.
fn check(tables: u64, buckets: u64, sizes: [u64; 3]) -> Option<(Geometry, u16)> {
    let [bucket_size, max_iterations, expansion] = sizes;
    let geometry = Geometry {
        buckets,
        bucket_size: bucket_size.try_into().ok()?,
        expansion: expansion.try_into().ok()?,
    };
    let is_possible = (1..=Spec::MAX_CLASSIC_TABLES.into()).contains(&tables)
        && buckets.is_power_of_two()
        && buckets < 1 << 56
        && bucket_size > 0
        && max_iterations > 0
        && (expansion.is_power_of_two() || expansion == 0 && tables == 1);
    is_possible.then_some((geometry, max_iterations.try_into().ok()?))
}

/// The chunk after the one with this cursor, for a client that may write between calls.
pub fn scan(filter: &Classic, cursor: u64) -> Result<Option<Chunk>, ChunkError> {
    if cursor == 0 {
        filter.is_dump_sound.set(true);
    }
    ensure(filter.is_dump_sound.get(), ChunkError::ChangedDuringDump)?;
    Ok(chunk_after(filter, cursor, filter.slots))
}

/// The header, and the chunks that carry the slots as far as `end`.
pub fn up_to(filter: &Classic, end: u64) -> impl Iterator<Item = Chunk> {
    let mut cursor = 0;
    std::iter::from_fn(move || {
        chunk_after(filter, cursor, end).inspect(|chunk| cursor = chunk.cursor)
    })
}

pub fn length(filter: &Classic) -> u64 {
    filter.slots
}

fn chunk_after(filter: &Classic, cursor: u64, end: u64) -> Option<Chunk> {
    let Some(sent) = cursor.checked_sub(HEADER_CURSOR) else {
        return Some(header(filter));
    };
    let (place, rest) = locate(filter, sent).filter(|_| sent < end)?;
    let length = rest.len().min(CHUNK_BYTES).min((end - sent) as usize);
    Some(Chunk {
        cursor: cursor + length as u64,
        data: filter.tables[place].slots[rest][..length].to_vec(),
    })
}

fn header(filter: &Classic) -> Chunk {
    let report = filter.report();
    let long = [report.items, report.buckets, report.deletes, report.tables];
    let short = [report.bucket_size, report.max_iterations, report.expansion];
    let short = short.into_iter().flat_map(|n| (n as u16).to_le_bytes());
    Chunk {
        cursor: HEADER_CURSOR,
        data: (long.into_iter().flat_map(u64::to_le_bytes).chain(short)).collect(),
    }
}

/// The table that has this byte of all the slots, and its slots from there on.
fn locate(filter: &Classic, mut offset: u64) -> Option<(usize, Range<usize>)> {
    for (place, table) in filter.tables.iter().enumerate() {
        match offset.checked_sub(table.slots.len() as u64) {
            Some(rest) => offset = rest,
            None => return Some((place, offset as usize..table.slots.len())),
        }
    }
    None
}

/// The filter that a header describes, with every slot free.
pub fn begin(header: &[u8], limit: &impl Limit) -> Result<Classic, ChunkError> {
    ensure(header.len() == HEADER_BYTES, ChunkError::HeaderLength)?;
    let mut reader = Reader(header);
    let (items, buckets) = (reader.u64()?, reader.u64()?);
    let (deletes, count) = (reader.u64()?, reader.u64()?);
    let sizes = [reader.u16()?, reader.u16()?, reader.u16()?].map(u64::from);
    let (geometry, max_iterations) =
        check(count, buckets, sizes).ok_or(ChunkError::HeaderValues)?;
    let tables = geometry.allocate(0..count as usize, 0, limit)?;
    Ok(Classic {
        items,
        deletes,
        ..Classic::from_tables(tables, geometry, max_iterations)
    })
}

/// Writes a chunk's slots, if they start at `expected` or none is given. Returns where they end.
pub fn fill(
    filter: &mut Classic,
    expected: Option<u64>,
    cursor: u64,
    data: &[u8],
) -> Result<u64, ChunkError> {
    let length = data.len() as u64;
    let offset = (cursor.checked_sub(HEADER_CURSOR + length)).ok_or(ChunkError::OutOfBounds)?;
    let (place, rest) = locate(filter, offset)
        .filter(|(_, rest)| (1..=rest.len()).contains(&data.len()))
        .ok_or(ChunkError::OutOfBounds)?;
    let slots = &mut filter.tables[place].slots[rest][..data.len()];
    match expected {
        Some(expected) if expected != offset => return Err(ChunkError::Stray),
        Some(_) => bloomrange_base::unite(slots, data),
        None => slots.copy_from_slice(data),
    }
    Ok(offset + length)
}
