//! Our chunk format, for blocked filters and windows. RDB values are these same chunks.
//!
//! All is little-endian, and each chunk ends with the CRC-32 of what comes before it.
//!
//! ```text
//! header: "brfilt", u16 version, u32 stamp, f64 error rate, u64 capacity,
//!         u32 expansion (0: non-scaling), u32 window seconds (0: none), u32 slices, u32 chains;
//!         for each chain: u64 slice number, u32 links;
//!         for each of its links: u64 capacity, f64 error rate, u32 lines,
//!         u8 lines per item, u8 bits per line, u8 second hash
//! data:   u32 stamp, u64 offset, a u64 count of items for each link, then the links' bytes
//! ```
//!
//! The counts travel with the data, so adds made during a dump cannot overfill a link unseen.

use bloomrange_base::chunk::{Reader, seal};
use bloomrange_base::{Chunk, Limit};

use super::stream::{blocked_links, blocked_links_mut, chains};
use crate::blocked::Blocked;
use crate::chain::Chain;
use crate::error::{Error, Result, ensure};
use crate::filter::{Body, Filter};
use crate::link::{Link, Plan};
use crate::sizing::{Sizing, admit};
use crate::spec::{FORMAT_VERSION, Growth, Kind, Span, Spec};
use crate::window::{Slice, Window};

/// Read as RedisBloom's header, this is an impossible count of items.
const MAGIC: &[u8] = b"brfilt";
const CHUNK_BYTES: u64 = 4 << 20;

/// A cursor is part of the stamp above the number of chunks sent, or above `FINISHED`. It stays
/// below 2^53 for clients that hold integers in doubles.
const NUMBER_BITS: u32 = 24;
const FINISHED: u64 = (1 << NUMBER_BITS) - 1;

fn cursor_at(stamp: u32, sent: u64, total: u64) -> u64 {
    let number = if sent == total {
        FINISHED
    } else {
        1 + sent / CHUNK_BYTES
    };
    (1 << 28 | u64::from(stamp >> 4)) << NUMBER_BITS | number
}

/// Changes when the filter changes shape, or is another filter.
pub fn stamp(filter: &Filter, dump_id: u32) -> u32 {
    crc32fast::hash(&header(filter, dump_id))
}

/// Without its checksum.
pub fn header(filter: &Filter, stamp: u32) -> Vec<u8> {
    let spec = filter.spec();
    let span = filter.span().unwrap_or(Span {
        seconds: 0,
        slices: 0,
    });
    let mut out = Vec::with_capacity(128);
    out.extend(MAGIC);
    out.extend(FORMAT_VERSION.to_le_bytes());
    out.extend(stamp.to_le_bytes());
    out.extend(spec.error_rate.to_le_bytes());
    out.extend(spec.capacity.to_le_bytes());
    for field in [
        spec.expansion,
        span.seconds,
        span.slices,
        chains(filter).count() as u32,
    ] {
        out.extend(field.to_le_bytes());
    }
    for (number, chain) in chains(filter) {
        out.extend(number.to_le_bytes());
        out.extend((chain.links.len() as u32).to_le_bytes());
        for Link {
            plan:
                Plan {
                    layout,
                    capacity,
                    error_rate,
                },
            ..
        } in &chain.links
        {
            out.extend(capacity.to_le_bytes());
            out.extend(error_rate.to_le_bytes());
            out.extend(layout.lines.to_le_bytes());
            out.extend([
                layout.lines_per_item,
                layout.bits_per_line,
                layout.second_hash.into(),
            ]);
        }
    }
    out
}

pub fn counts(filter: &Filter) -> Vec<u8> {
    blocked_links(filter)
        .flat_map(|link| link.items.to_le_bytes())
        .collect()
}

/// Sends the links' bytes only as far as `end`.
pub fn chunk_after(filter: &Filter, stamp: u32, cursor: u64, end: u64) -> Result<Option<Chunk>> {
    let number = cursor & FINISHED;
    if number == FINISHED {
        return Ok(None);
    }
    let total = filter.stream_length();
    let (mut data, sent) = if cursor == 0 {
        (header(filter, stamp), 0)
    } else {
        let offset = number.saturating_sub(1) * CHUNK_BYTES;
        ensure(
            cursor == cursor_at(stamp, offset, total),
            Error::ChangedDuringDump,
        )?;
        if offset >= end {
            return Ok(None);
        }
        let (sent, counts) = (end.min(offset + CHUNK_BYTES), counts(filter));
        let mut data = Vec::with_capacity(16 + counts.len() + (sent - offset) as usize);
        data.extend(stamp.to_le_bytes());
        data.extend(offset.to_le_bytes());
        data.extend(counts);
        filter
            .stream(offset..sent)
            .for_each(|piece| data.extend(piece));
        (data, sent)
    };
    seal(&mut data);
    Ok(Some(Chunk {
        cursor: cursor_at(stamp, sent, total),
        data,
    }))
}

pub fn is_header(data: &[u8]) -> bool {
    data.starts_with(MAGIC)
}

/// The empty filter that a header describes, and the stamp of its dump.
pub fn begin(cursor: u64, header: &[u8], limit: &impl Limit) -> Result<(Filter, u32)> {
    let mut reader = Reader(
        Reader::sealed(header)?
            .0
            .strip_prefix(MAGIC)
            .ok_or(Error::Damaged)?,
    );
    let version = reader.u16()?;
    ensure(version == FORMAT_VERSION, Error::NewerFormat(version))?;
    let stamp = reader.u32()?;
    let spec = read_spec(&mut reader)?;
    let window = match spec.kind {
        Kind::Window(span) => Some(Window::empty(spec, span)),
        _ => None,
    };
    let growth = window.as_ref().map_or(spec.growth(), Window::slice_growth);

    let count = reader.u32()? as usize;
    ensure(
        window
            .as_ref()
            .map_or(count == 1, |window| count <= window.ring_length()),
        Error::Damaged,
    )?;
    let chains = (0..count).map(|_| Ok((reader.u64()?, read_plans(&mut reader, growth)?)));
    let chains = chains.collect::<Result<Vec<_>>>()?;
    ensure(
        reader.0.is_empty() && chains.is_sorted_by(|a, b| a.0 < b.0),
        Error::Damaged,
    )?;
    let plans = chains.iter().flat_map(|(_, plans)| plans);
    let memory: u64 = plans.clone().map(Plan::memory).sum();
    ensure(memory < (FINISHED - 1) * CHUNK_BYTES, Error::Damaged)?;
    admit(plans, 0, limit)?;

    let mut slices = chains.into_iter().map(|(number, plans)| {
        let links = plans.into_iter().map(Plan::build).collect::<Result<_>>()?;
        Ok(Slice {
            number,
            chain: Chain { links, growth },
        })
    });
    let filter = Filter::from(match window {
        Some(window) => Body::Window(Box::new(Window {
            slices: slices.collect::<Result<_>>()?,
            ..window
        })),
        None => Body::Blocked(slices.next().ok_or(Error::Damaged)??.chain),
    });
    ensure(
        cursor == cursor_at(stamp, 0, filter.stream_length()),
        Error::StrayChunk,
    )?;
    Ok((filter, stamp))
}

fn read_spec(reader: &mut Reader) -> Result<Spec> {
    let (error_rate, capacity, expansion) = (reader.f64()?, reader.u64()?, reader.u32()?);
    let span = Span {
        seconds: reader.u32()?,
        slices: reader.u32()?,
    };
    let kind = if span.seconds == 0 {
        Kind::Blocked
    } else {
        Kind::Window(span)
    };
    let spec = Spec {
        error_rate,
        capacity,
        expansion,
        scaling: expansion > 0,
        kind,
    };
    spec.check().or(Err(Error::Damaged)).map(|()| spec)
}

fn read_plans(reader: &mut Reader, growth: Growth) -> Result<Vec<Plan<Blocked>>> {
    let count = reader.u32()?;
    let most = if growth.scaling {
        Blocked::MAX_LINKS
    } else {
        1
    };
    ensure((1..=most).contains(&count), Error::Damaged)?;
    let read_plan = |_| {
        let (capacity, error_rate, lines) = (reader.u64()?, reader.f64()?, reader.u32()?);
        let (lines_per_item, bits_per_line, second_hash) =
            (reader.u8()?, reader.u8()?, reader.u8()? != 0);
        let layout = Blocked {
            lines,
            lines_per_item,
            bits_per_line,
            second_hash,
        };
        let rate_fits = error_rate > 0.0 && error_rate <= growth.error_rate;
        let capacity_fits = (1..=Spec::MAX_CAPACITY).contains(&capacity);
        ensure(
            layout.is_valid() && rate_fits && capacity_fits,
            Error::Damaged,
        )?;
        Ok(Plan {
            layout,
            capacity,
            error_rate,
        })
    };
    (0..count).map(read_plan).collect()
}

/// Checks that this is the chunk that follows `received` bytes, takes its counts, and returns
/// its bytes.
pub fn accept<'a>(
    filter: &mut Filter,
    stamp: u32,
    received: u64,
    cursor: u64,
    data: &'a [u8],
) -> Result<&'a [u8]> {
    let mut reader = Reader::sealed(data)?;
    let total = filter.stream_length();
    let sent = total.min(received + CHUNK_BYTES);
    let expected = (stamp, received, cursor_at(stamp, sent, total));
    ensure(
        (reader.u32()?, reader.u64()?, cursor) == expected,
        Error::StrayChunk,
    )?;

    let links = blocked_links_mut(&mut filter.body);
    let counts = links
        .iter()
        .map(|_| Ok(reader.u64()?))
        .collect::<Result<Vec<_>>>()?;
    let counts_fit = links
        .iter()
        .zip(&counts)
        .all(|(link, &items)| items <= link.plan.capacity);
    ensure(
        counts_fit && reader.0.len() as u64 == sent - received,
        Error::Damaged,
    )?;
    links
        .into_iter()
        .zip(counts)
        .for_each(|(link, items)| link.items = items);
    Ok(reader.0)
}
