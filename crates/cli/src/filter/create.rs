//! Making the filter that `add`'s options describe, and working out its memory.

use std::cell::Cell;

use anyhow::{Result, bail, ensure};
use bloomrange_base::{Limit, NoMemory};
use bloomrange_bloom::{Kind, Span, Spec};
use bloomrange_import::show::quoted;
use redis::{Cmd, Value, cmd};

use super::shards::{COUNT_FIELD, shard_keys};
use crate::args::Add;
use crate::server::{FILTER, Need, Request, Server};

const DEFAULT_CAPACITY: u64 = 100_000;
const DEFAULT_ERROR_RATE: f64 = 0.01;

pub struct NewFilter<'a> {
    args: &'a Add,
    /// Of the whole.
    pub capacity: u64,
    pub error_rate: f64,
}

impl<'a> NewFilter<'a> {
    pub fn new(args: &'a Add) -> Self {
        Self {
            args,
            capacity: args.capacity.unwrap_or(DEFAULT_CAPACITY),
            error_rate: args.error_rate.unwrap_or(DEFAULT_ERROR_RATE),
        }
    }

    /// Whether no option describes the filter, so that the server's settings do.
    pub fn is_left_to_server(&self) -> bool {
        let args = self.args;
        let numbers = [args.capacity, args.window, args.ttl];
        numbers == [None; 3] && args.error_rate.is_none() && args.shards.is_none()
    }

    /// Chance deals some shards more than their share. Four standard deviations of headroom keep
    /// them from growing, and so tripling, before the whole is full.
    fn capacity_of_each(&self) -> u64 {
        let share = self.capacity.div_ceil(self.args.shards.unwrap_or(1).into());
        match self.args.shards {
            Some(2..) => share.saturating_add(4 * share.isqrt()),
            _ => share,
        }
    }

    /// The bytes that each key takes when it is full, under the module's default settings.
    pub fn memory_of_each(&self) -> Result<u64> {
        let rate = self.error_rate;
        ensure!(
            rate > 0.0 && rate < 1.0,
            "the error rate must lie between 0 and 1"
        );
        let window = |seconds: u64| {
            Kind::Window(Span {
                seconds: seconds.try_into().unwrap_or(0),
                slices: Span::DEFAULT_SLICES,
            })
        };
        let spec = Spec {
            error_rate: rate,
            capacity: self.capacity_of_each(),
            expansion: 2,
            scaling: true,
            kind: self.args.window.map_or(Kind::Blocked, window),
        };
        let asked = AskedBytes::default();
        let refused = bloomrange_bloom::Filter::new(spec, &asked).err();
        match (asked.0.get(), refused) {
            (None, Some(error)) => Err(error.into()),
            (bytes, _) => Ok(bytes.unwrap_or(0)),
        }
    }

    /// Creates the filter, unless another `add` that runs alongside does so first.
    pub fn create(&self, server: &mut Server, key: &[u8]) -> Result<()> {
        let args = self.args;
        if let Some(count) = args.shards {
            return self.create_shards(server, key, count);
        }
        let command = if !self.is_left_to_server() {
            self.check_room(server, &[key])?;
            self.reserve(key)
        } else {
            // An add of nothing makes a filter from the server's settings.
            cmd("BF.BULKADD").arg(key).arg("LINES").arg("").take()
        };
        match server.run::<()>(&Request::write(&command)) {
            Err(_) if server.type_of(key)?.is_some() => Ok(()),
            outcome => outcome,
        }
    }

    /// The hash comes last, so that whoever finds it may count on every shard.
    fn create_shards(&self, server: &mut Server, key: &[u8], count: u16) -> Result<()> {
        let keys = shard_keys(key, count);
        let mut missing = Vec::new();
        for (shard, held) in keys.iter().zip(server.types_of(&keys)?) {
            match held {
                None => missing.push(shard.as_slice()),
                // An empty one was made by an `add` that runs alongside, or that was killed.
                Some(held) if FILTER.includes(&held) && is_empty(server, shard)? => {}
                Some(_) if server.type_of(key)?.is_some() => return Ok(()),
                Some(_) => bail!(
                    "{} is in use, though {} has no shards; delete it, or name another key",
                    quoted(shard),
                    quoted(key)
                ),
            }
        }
        self.check_room(server, &missing)?;
        let reserve = |shard: &&[u8]| Request::write(&self.reserve(shard));
        let replies = server.run_all(&missing.iter().map(reserve).collect::<Vec<_>>())?;
        let (mut made, mut failure) = (Vec::new(), None);
        for (shard, reply) in missing.into_iter().zip(replies) {
            match reply.value {
                Ok(_) => made.push(Request::write(cmd("UNLINK").arg(shard))),
                Err(_) if server.holds(shard, FILTER)? => {}
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        if let Some(error) = failure {
            if server.type_of(key)?.is_none() {
                server.run_all(&made)?;
            }
            return Err(error);
        }
        let record = cmd("HSETNX").arg(key).arg(COUNT_FIELD).arg(count).take();
        let expire = self
            .args
            .ttl
            .map(|ttl| cmd("EXPIRE").arg(key).arg(ttl).take());
        let commands = [&record].into_iter().chain(&expire);
        server
            .run::<Value>(&Request::transaction(key, commands))
            .map(drop)
    }

    fn check_room(&self, server: &mut Server, keys: &[&[u8]]) -> Result<()> {
        server.check_room(Need {
            keys,
            bytes: || self.memory_of_each(),
            largest_request: 0,
            allow_eviction: self.args.eviction.allow_eviction,
        })
    }

    fn reserve(&self, key: &[u8]) -> Cmd {
        let mut reserve = cmd("BF.RESERVE");
        reserve
            .arg(key)
            .arg(self.error_rate)
            .arg(self.capacity_of_each());
        reserve.arg(self.args.window.map(|seconds| ("WINDOW", seconds)));
        reserve
            .arg(self.args.ttl.map(|seconds| ("EX", seconds)))
            .take()
    }
}

fn is_empty(server: &mut Server, key: &[u8]) -> Result<bool> {
    Ok(server.call::<u64>(cmd("BF.CARD").arg(key))? == 0)
}

/// Notes what a new filter asks for, and refuses, so that nothing is allocated.
#[derive(Default)]
struct AskedBytes(Cell<Option<u64>>);

impl Limit for AskedBytes {
    fn binds(&self) -> bool {
        true
    }

    fn admit(&self, held: u64, extra: u64) -> Result<(), NoMemory> {
        self.0.set(Some(held + extra));
        Err(NoMemory::OverLimit(String::new()))
    }
}
