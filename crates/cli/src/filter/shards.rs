//! The rule for shards, which other programs follow too.
//!
//! `KEY` is a hash whose field `shards` is N. An item lives in the filter `KEY:i`, where i is the
//! item's CRC-32 modulo N.

use anyhow::Result;
use redis::{Value, cmd, from_redis_value};

use crate::server::{Request, Server};

pub const COUNT_FIELD: &str = "shards";

#[inline]
pub fn shard_of(item: &[u8], count: u16) -> u16 {
    (crc32fast::hash(item) % u32::from(count)) as u16
}

pub fn shard_keys(key: &[u8], count: u16) -> Vec<Vec<u8>> {
    let name = |index| [key, format!(":{index}").as_bytes()].concat();
    (0..count).map(name).collect()
}

/// For each of these hashes, its number of shards, if it gives one.
pub fn shard_counts(server: &mut Server, hashes: &[impl AsRef<[u8]>]) -> Result<Vec<Option<u16>>> {
    let request = |key: &[u8]| Request::read(cmd("HGET").arg(key).arg(COUNT_FIELD));
    let requests: Vec<_> = hashes.iter().map(AsRef::as_ref).map(request).collect();
    let count = |value: Value| from_redis_value(value).ok().filter(|&count| count > 0);
    let replies = server.run_all(&requests)?.into_iter();
    replies.map(|reply| reply.value.map(count)).collect()
}
