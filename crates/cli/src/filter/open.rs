//! Finding a filter's keys, and making sure that each still holds the filter that it did.
//!
//! A key can be deleted, evicted or expire at any time, and the next BF.ADD by anyone then makes
//! a small default filter under its name. Either would answer "not seen" to everything. So each
//! batch is followed by BF.INFO, whose shape must be the same and whose count must not fall.

use anyhow::{Error, Result, anyhow, bail, ensure};
use bloomrange_import::show::{counted, quoted};
use indicatif::HumanCount;
use redis::{Value, cmd};

use super::shape::{ITEMS, Shape};
use super::shards::{shard_counts, shard_keys};
use crate::server::{FILTER, Info, Request, Server, refusal};

pub struct Filter {
    pub key: Vec<u8>,
    /// One, under `key` itself, unless the filter is sharded.
    pub shards: Vec<Shard>,
    /// `None` where whatever the key holds, or nothing, is taken as it is.
    pub shape: Option<Shape>,
    /// The server's count of failovers when the shards' counts were taken.
    failovers: u64,
}

pub struct Shard {
    pub key: Vec<u8>,
    items: u64,
    /// The count that even a promoted replica must have.
    replicated_items: u64,
}

impl Filter {
    /// `None` if there is no such key.
    pub fn open(server: &mut Server, key: &[u8]) -> Result<Option<Self>> {
        let held = server.type_of(key)?;
        let count = match held.as_deref() {
            Some("hash") => shard_counts(server, &[key])?[0],
            _ => None,
        };
        let keys = match count {
            Some(count) => shard_keys(key, count),
            None if server.judge_type(key, held, FILTER)? => vec![key.to_vec()],
            None => return Ok(None),
        };
        let mut filter = Self::unwatched(key, keys);
        filter.failovers = server.failovers();
        filter.verify_all(server)?;
        filter.mark_replicated();
        Ok(Some(filter))
    }

    pub fn unwatched(key: &[u8], shard_keys: Vec<Vec<u8>>) -> Self {
        let shard = |key| Shard {
            key,
            items: 0,
            replicated_items: 0,
        };
        Self {
            key: key.to_vec(),
            shards: shard_keys.into_iter().map(shard).collect(),
            shape: None,
            failovers: 0,
        }
    }

    pub fn is_sharded(&self) -> bool {
        self.shards[0].key != self.key
    }

    /// The capacity that the whole was made with, if it holds more than that.
    pub fn outgrown_capacity(&self) -> Option<u64> {
        let capacity = self.shape.as_ref()?.capacity? * self.shards.len() as u64;
        let items: u64 = self.shards.iter().map(|shard| shard.items).sum();
        (items > capacity).then_some(capacity)
    }

    /// The replicas have confirmed all that the shards were last seen to hold.
    pub fn mark_replicated(&mut self) {
        for shard in &mut self.shards {
            shard.replicated_items = shard.items;
        }
    }

    pub fn info_request(&self, shard: usize) -> Request {
        Request::read(cmd("BF.INFO").arg(&self.shards[shard].key).arg("FULL"))
    }

    pub fn verify_all(&mut self, server: &mut Server) -> Result<()> {
        let shards = 0..self.shards.len();
        let requests: Vec<_> = shards.map(|shard| self.info_request(shard)).collect();
        let failovers = server.failovers();
        for (shard, reply) in server.run_all(&requests)?.into_iter().enumerate() {
            self.verify(server, shard, reply.value, failovers)?;
        }
        Ok(())
    }

    /// Judges the reply to [`Filter::info_request`], which was sent after so many failovers.
    pub fn verify(
        &mut self,
        server: &mut Server,
        shard: usize,
        reply: Result<Value>,
        failovers: u64,
    ) -> Result<()> {
        let info = reply.and_then(|reply| server.convert(reply));
        self.judge(server, shard, info, failovers).or_else(|_| {
            // A retry may have put replies out of order. A fresh one is later than them all.
            let failovers = server.failovers();
            let info = server.run(&self.info_request(shard));
            self.judge(server, shard, info, failovers)
        })
    }

    fn judge(
        &mut self,
        server: &mut Server,
        shard: usize,
        info: Result<Info>,
        failovers: u64,
    ) -> Result<()> {
        let info = info.map_err(|error| self.explain(server, shard, error))?;
        if self.failovers != server.failovers() {
            self.failovers = server.failovers();
            for shard in &mut self.shards {
                shard.items = shard.replicated_items;
            }
        }
        let (shape, items) = (Shape::of(&info), info.get(ITEMS).unwrap_or(0));
        let known = self.shape.get_or_insert_with(|| shape.clone()).clone();
        let (name, before) = (|| self.name(shard), self.shards[shard].items);
        ensure!(
            shape.matches(&known),
            "{} was lost and made anew, or replaced: it should be {known}, and is {shape}",
            name()
        );
        // A window forgets, so its count falls by itself.
        if items < before && shape.window.is_none() {
            let (before, items) = (counted(before, "item"), HumanCount(items));
            bail!(
                "{} was cleared, replaced or put back to an older state: it held {before}, and \
                 now holds {items}",
                name()
            );
        }
        if failovers == self.failovers {
            self.shards[shard].items = items;
        }
        Ok(())
    }

    /// Puts a command's failure on a shard in a user's words.
    pub fn explain(&self, server: &mut Server, shard: usize, error: Error) -> Error {
        let key = &self.shards[shard].key;
        match refusal(&error) {
            Some(refusal) if refusal.text == "not found" => anyhow!(
                "{} is gone: it was deleted or evicted, or it expired",
                self.name(shard)
            ),
            Some(refusal) if refusal.code == "WRONGTYPE" => match server.type_of(key) {
                Ok(Some(held)) if !FILTER.includes(&held) => FILTER.wrong_type(key, &held),
                _ => error,
            },
            // RedisBloom knows BF.INFO, but not FULL. A command of our own shows the cause.
            Some(refusal) if refusal.code == "Invalid" => {
                let probe =
                    server.call::<Value>(cmd("BF.BULKEXISTS").arg(key).arg("LINES").arg(""));
                probe.err().unwrap_or(error)
            }
            _ => error,
        }
    }

    fn name(&self, shard: usize) -> String {
        match self.is_sharded() {
            true => format!("the shard {}", quoted(&self.shards[shard].key)),
            false => format!("the filter {}", quoted(&self.key)),
        }
    }
}
