//! RedisBloom's RDB encoding of a classic filter.

use bloomrange_base::catalog::CLASSIC_FILTER;
use bloomrange_base::{RdbReader, RdbWriter, Result};

use super::header::{ClassicHeader, ClassicLink};
use crate::filter::Filter;

const VERSION_WITHOUT_GROWTH: u32 = 3;

pub fn save<'a>(
    rdb: &mut impl RdbWriter,
    header: &ClassicHeader,
    arrays: impl Iterator<Item = &'a [u8]>,
) {
    for field in [
        header.items(),
        header.links.len() as u64,
        header.options,
        header.growth,
    ] {
        rdb.unsigned(field);
    }
    for (link, array) in header.links.iter().zip(arrays) {
        rdb.unsigned(link.capacity);
        rdb.double(link.error_rate);
        rdb.unsigned(link.hashes);
        rdb.double(link.bits_per_item);
        rdb.unsigned(link.bits);
        rdb.unsigned(link.power_of_two);
        rdb.bytes(array);
        rdb.unsigned(link.items);
    }
}

pub fn load(rdb: &mut impl RdbReader, version: u32) -> Result<Filter> {
    if !(VERSION_WITHOUT_GROWTH..=CLASSIC_FILTER.version).contains(&version) {
        return Err(format!("RedisBloom's encoding version {version} is not 3 or 4").into());
    }
    let (_items, count, options) = (rdb.unsigned()?, rdb.unsigned()?, rdb.unsigned()?);
    let growth = if version == VERSION_WITHOUT_GROWTH {
        2
    } else {
        rdb.unsigned()?
    };
    if count > ClassicHeader::MAX_LINKS {
        return Err("it has too many sub-filters".into());
    }
    let (links, arrays) = (0..count).map(|_| load_link(rdb)).collect::<Result<_>>()?;
    Ok(ClassicHeader {
        options,
        growth,
        links,
    }
    .adopt(arrays)?)
}

fn load_link(rdb: &mut impl RdbReader) -> Result<(ClassicLink, Box<[u8]>)> {
    let (capacity, error_rate, hashes) = (rdb.unsigned()?, rdb.double()?, rdb.unsigned()?);
    let (bits_per_item, bits, power_of_two) = (rdb.double()?, rdb.unsigned()?, rdb.unsigned()?);
    let (array, items) = (rdb.bytes()?, rdb.unsigned()?);
    let bytes = array.len() as u64;
    let link = ClassicLink {
        bytes,
        bits,
        items,
        error_rate,
        bits_per_item,
        hashes,
        capacity,
        power_of_two,
    };
    Ok((link, array))
}
