//! Finding the module's keys, for `copy` and `status`.

use std::collections::BTreeMap;

use anyhow::Result;
use bloomrange_base::catalog::{self, StoredType};

use crate::filter::shards::{shard_counts, shard_keys};
use crate::server::{FILTER, Server, is_staged};

pub enum Found {
    Single(&'static StoredType),
    /// The hash of a sharded filter, with the number of its shards.
    Sharded(u16),
}

/// The keys that match, on every primary. A shard is left out if its filter is there.
/// `pass_over` gets each key of another type, with that type's name.
pub fn survey(
    server: &mut Server,
    pattern: &[u8],
    mut pass_over: impl FnMut(&[u8], &str),
) -> Result<BTreeMap<Vec<u8>, Found>> {
    let (mut found, mut shards) = (BTreeMap::new(), Vec::new());
    server.scan(pattern, |server, mut keys| {
        keys.retain(|key| !is_staged(key));
        let mut hashes = Vec::new();
        for (held, key) in server.types_of(&keys)?.into_iter().zip(keys) {
            match held.as_deref().map(|name| (name, catalog::named(name))) {
                Some((_, Some(stored))) => drop(found.insert(key, Found::Single(stored))),
                Some(("hash", _)) => hashes.push(key),
                Some((name, _)) => pass_over(&key, name),
                None => {}
            }
        }
        for (count, key) in shard_counts(server, &hashes)?.into_iter().zip(hashes) {
            let keys = shard_keys(&key, count.unwrap_or(0));
            // Anyone's hash may have a field of that name.
            let types = server.types_of(&keys)?;
            match count.filter(|_| types.iter().flatten().any(|name| FILTER.includes(name))) {
                Some(count) => {
                    found.insert(key, Found::Sharded(count));
                    shards.extend(keys);
                }
                None => pass_over(&key, "hash"),
            }
        }
        Ok(())
    })?;
    for shard in shards {
        found.remove(&shard);
    }
    Ok(found)
}
