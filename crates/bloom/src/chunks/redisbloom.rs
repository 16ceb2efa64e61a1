//! RedisBloom's chunk format, and the description of a filter that it shares with RDB files.
//!
//! ```text
//! header: u64 items, u32 links, u32 options, u32 growth;
//!         for each link: u64 bytes, u64 bits, u64 items, f64 error rate, f64 bits per item,
//!         u32 hashes, u64 capacity, u8 power of two
//! data:   bytes of one link. The cursor is one more than all the bytes sent so far
//! ```

use super::Chunk;
use super::reader::Reader;
use crate::bits::Bits;
use crate::chain::{Chain, Growth};
use crate::classic::{Classic, option};
use crate::error::{Error, Limit, Result, ensure};
use crate::filter::{Body, Filter};
use crate::layout::Layout;
use crate::link::{Link, Plan};

pub const HEADER_CURSOR: u64 = 1;
const CHUNK_BYTES: u64 = 16 << 20;
/// Keeps the sums over all links from overflowing.
const MAX_COUNT: u64 = 1 << 48;

/// A classic filter without its bytes. Every field is as stored, and unchecked.
pub struct ClassicHeader {
    pub options: u64,
    pub growth: u64,
    pub links: Vec<ClassicLink>,
}

pub struct ClassicLink {
    pub bytes: u64,
    pub bits: u64,
    pub items: u64,
    pub error_rate: f64,
    pub bits_per_item: f64,
    pub hashes: u64,
    pub capacity: u64,
    pub power_of_two: u64,
}

impl Filter {
    /// `None` unless the layout is classic.
    pub fn classic_header(&self) -> Option<ClassicHeader> {
        let Body::Classic(chain) = &self.body else {
            return None;
        };
        let describe = |&Link { plan, items, .. }: &Link<Classic>| ClassicLink {
            bytes: plan.layout.bytes(),
            bits: plan.layout.bits(),
            items,
            error_rate: plan.error_rate,
            bits_per_item: plan.layout.bits_per_item,
            hashes: plan.layout.steps().into(),
            capacity: plan.capacity,
            power_of_two: plan.layout.power_of_two.into(),
        };
        Some(ClassicHeader {
            options: chain.links.first()?.plan.layout.options.into(),
            growth: chain.growth.expansion.into(),
            links: chain.links.iter().map(describe).collect(),
        })
    }
}

impl ClassicHeader {
    pub const MAX_LINKS: u64 = Classic::MAX_LINKS as u64;

    pub fn items(&self) -> u64 {
        self.links
            .iter()
            .fold(0, |sum, link| sum.saturating_add(link.items))
    }

    /// Makes the filter from its links' bytes, without copying them.
    pub fn adopt(&self, arrays: Vec<Box<[u8]>>) -> Result<Filter> {
        let mut arrays = arrays.into_iter();
        self.build(&self.plans()?, |bytes| {
            arrays
                .next()
                .filter(|array| array.len() as u64 == bytes)
                .map(Bits::adopt)
                .ok_or(Error::Damaged)
        })
    }

    pub(super) fn allocate(&self, limit: &impl Limit) -> Result<Filter> {
        let plans = self.plans()?;
        limit.admit(0, plans.iter().map(Plan::memory).sum())?;
        self.build(&plans, Bits::zeroed)
    }

    fn is_scaling(&self) -> bool {
        self.options & u64::from(option::NONSCALING) == 0
    }

    /// The one validator of classic filters.
    fn plans(&self) -> Result<Vec<Plan<Classic>>> {
        ensure(
            (1..=Self::MAX_LINKS).contains(&(self.links.len() as u64)),
            Error::Damaged,
        )?;
        ensure(self.options <= option::ALL.into(), Error::Damaged)?;
        ensure(
            (self.is_scaling().into()..=u32::MAX.into()).contains(&self.growth),
            Error::Damaged,
        )?;
        let plan = |link: &ClassicLink| {
            let &ClassicLink {
                capacity,
                error_rate,
                ..
            } = link;
            ensure(
                (1..=MAX_COUNT).contains(&capacity) && link.items <= MAX_COUNT,
                Error::Damaged,
            )?;
            ensure(error_rate > 0.0 && error_rate < 1.0, Error::Damaged)?;
            let power_of_two = link.power_of_two.try_into().or(Err(Error::Damaged))?;
            let hashes = link.hashes.try_into().or(Err(Error::Damaged))?;
            let size = (link.bits, power_of_two, link.bytes);
            let layout = Classic::new(size, hashes, link.bits_per_item, self.options as u8)?;
            Ok(Plan {
                layout,
                capacity,
                error_rate,
            })
        };
        self.links.iter().map(plan).collect()
    }

    fn build(
        &self,
        plans: &[Plan<Classic>],
        mut bits: impl FnMut(u64) -> Result<Bits>,
    ) -> Result<Filter> {
        let links = plans.iter().zip(&self.links).map(|(&plan, link)| {
            Ok(Link {
                plan,
                items: link.items,
                bits: bits(link.bytes)?,
            })
        });
        // The asked rate is not stored. Filters with rounded sizes gave all of it to the first link.
        let halved = self.is_scaling() && self.options & u64::from(option::EXACT_SIZE) != 0;
        let first_rate = plans.first().ok_or(Error::Damaged)?.error_rate;
        let growth = Growth {
            error_rate: if halved { first_rate * 2.0 } else { first_rate },
            expansion: self.growth as u32,
            scaling: self.is_scaling(),
        };
        Ok(Body::Classic(Chain {
            links: links.collect::<Result<_>>()?,
            growth,
        })
        .into())
    }

    /// Clears what servers may hold differently while giving the same answers for ever.
    pub(super) fn without_inert_fields(mut self) -> Self {
        self.growth *= u64::from(self.is_scaling());
        self.links
            .iter_mut()
            .for_each(|link| link.bits_per_item = 0.0);
        self
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let mut out = self.items().to_le_bytes().to_vec();
        for field in [self.links.len() as u64, self.options, self.growth] {
            out.extend((field as u32).to_le_bytes());
        }
        for link in &self.links {
            for field in [link.bytes, link.bits, link.items] {
                out.extend(field.to_le_bytes());
            }
            out.extend(link.error_rate.to_le_bytes());
            out.extend(link.bits_per_item.to_le_bytes());
            out.extend((link.hashes as u32).to_le_bytes());
            out.extend(link.capacity.to_le_bytes());
            out.push(link.power_of_two as u8);
        }
        out
    }

    pub(super) fn decode(data: &[u8]) -> Result<Self> {
        let mut reader = Reader(data);
        let (items, count) = (reader.u64()?, reader.u32()?);
        ensure(u64::from(count) <= Self::MAX_LINKS, Error::Damaged)?;
        let (options, growth) = (reader.u32()?.into(), reader.u32()?.into());
        let read_link = |_| {
            Ok(ClassicLink {
                bytes: reader.u64()?,
                bits: reader.u64()?,
                items: reader.u64()?,
                error_rate: reader.f64()?,
                bits_per_item: reader.f64()?,
                hashes: reader.u32()?.into(),
                capacity: reader.u64()?,
                power_of_two: reader.u8()?.into(),
            })
        };
        let header = Self {
            options,
            growth,
            links: (0..count).map(read_link).collect::<Result<_>>()?,
        };
        ensure(
            reader.0.is_empty() && items == header.items(),
            Error::Damaged,
        )?;
        Ok(header)
    }
}

/// Sends the links' bytes only as far as `end`.
pub fn chunk_after(filter: &Filter, cursor: u64, end: u64) -> Option<Chunk> {
    let Some(offset) = cursor.checked_sub(HEADER_CURSOR) else {
        return Some(Chunk {
            cursor: HEADER_CURSOR,
            data: filter.classic_header()?.encode(),
        });
    };
    let piece = filter
        .stream(offset.min(end)..end.min(offset.saturating_add(CHUNK_BYTES)))
        .next()?;
    Some(Chunk {
        cursor: cursor + piece.len() as u64,
        data: piece.to_vec(),
    })
}

/// Where in the links' bytes a chunk belongs.
pub fn offset_of(filter: &Filter, cursor: u64, data: &[u8]) -> Result<u64> {
    let fits = !data.is_empty() && cursor <= HEADER_CURSOR + filter.stream_length();
    cursor
        .checked_sub(HEADER_CURSOR + data.len() as u64)
        .filter(|_| fits)
        .ok_or(Error::StrayChunk)
}
