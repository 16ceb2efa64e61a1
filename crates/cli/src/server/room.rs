//! Whether a server has room for what is about to be sent.
//!
//! Under an eviction policy a server never refuses. It makes room by deleting other keys, the
//! live table that an import is to replace among them.

use crate::output::message;
use anyhow::{Result, bail};
use indicatif::DecimalBytes;
use redis::{InfoDict, cmd};

use super::client::Server;
use super::errors::refusal;
use super::request::{Request, slot_of};
use super::url::Address;

/// The memory that keys will take on their nodes.
pub struct Need<'a, F> {
    /// They must have been asked about, so that their nodes are known.
    pub keys: &'a [&'a [u8]],
    /// The bytes for each key. It is called only for a node that has a limit.
    pub bytes: F,
    /// The most that one request carries. The server holds about three copies while it works.
    pub largest_request: u64,
    pub allow_eviction: bool,
}

impl Server {
    pub fn check_room(&mut self, mut need: Need<impl FnMut() -> Result<u64>>) -> Result<()> {
        let mut nodes: Vec<(Address, &[u8], u64)> = Vec::new();
        for &key in need.keys {
            let node = self.routes.node(slot_of(key));
            match nodes.iter_mut().find(|(known, ..)| known == node) {
                Some((.., keys)) => *keys += 1,
                None => nodes.push((node.clone(), key, 1)),
            }
        }
        for (node, key, keys) in nodes {
            let info: InfoDict = match self.run(&Request::read(cmd("INFO").arg("memory")).at(key)) {
                Err(error) if refusal(&error).is_some() => {
                    note_unchecked(need.allow_eviction, &error);
                    continue;
                }
                info => info?,
            };
            let number = |name| info.get::<u64>(name).unwrap_or(0);
            let policy: String = info.get("maxmemory_policy").unwrap_or_default();
            let evicts = policy != "noeviction";
            if number("maxmemory") == 0 || (evicts && need.allow_eviction) {
                continue;
            }
            let used = number("used_memory").saturating_sub(number("mem_not_counted_for_evict"));
            let free = number("maxmemory").saturating_sub(used);
            let bytes = (need.bytes)()? * keys;
            let needed = bytes + 3 * need.largest_request.min(bytes);
            if needed > free {
                let other_way = match evicts {
                    true => {
                        ", raise maxmemory, or let it evict any of its keys with --allow-eviction"
                    }
                    false => ", or raise maxmemory",
                };
                bail!(NoRoom(format!(
                    "this needs about {}, and {node} has {} left below maxmemory. Nothing was \
                     changed. Free some memory there{other_way}",
                    DecimalBytes(needed),
                    DecimalBytes(free)
                )));
            }
        }
        Ok(())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NoRoom(String);

fn note_unchecked(allow_eviction: bool, error: &anyhow::Error) {
    static ONCE: std::sync::Once = std::sync::Once::new();
    if !allow_eviction {
        ONCE.call_once(|| message(format_args!("Note: free memory is not checked: {error:#}")));
    }
}
