//! Finding keys, asking what they hold, and fetching them.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow, bail};
use bloomrange_base::catalog::{self, StoredType};
use bloomrange_import::show::{escaped, quoted};
use redis::{Cmd, FromRedisValue, ParsingError, Value, cmd, from_redis_value_ref};

use super::client::Server;
use super::errors::refusal;
use super::request::{Request, slot_of};

/// What a subcommand works on: the stored types whose commands have one prefix.
pub struct Subject {
    prefix: &'static str,
    noun: &'static str,
    /// The subcommand that makes one.
    maker: &'static str,
}

pub const FILTER: &Subject = &Subject {
    prefix: "BF",
    noun: "a Bloom filter",
    maker: "add",
};

pub const TABLE: &Subject = &Subject {
    prefix: "IPRANGE",
    noun: "an IP range table",
    maker: "import",
};

impl Subject {
    /// From the reply to TYPE. An unfinished load counts, so that its own error shows.
    pub fn includes(&self, type_name: &str) -> bool {
        catalog::named(type_name).is_some_and(|stored| stored.prefix == self.prefix)
    }

    /// A missing key is an error, since a mistyped one would answer "no" to everything.
    pub fn missing(&self, key: &[u8]) -> anyhow::Error {
        let (key, Self { noun, maker, .. }) = (quoted(key), self);
        anyhow!(
            "there is no key {key}; check its name, make {noun} with `bloomrange {maker}`, or read \
             it as empty with --allow-missing"
        )
    }

    pub fn wrong_type(&self, key: &[u8], type_name: &str) -> anyhow::Error {
        let held = match [FILTER, TABLE].iter().find(|it| it.includes(type_name)) {
            Some(subject) => subject.noun.to_owned(),
            None => format!("a value of type {}", escaped(type_name)),
        };
        let (key, wanted) = (quoted(key), self.noun);
        anyhow!("the key {key} holds {held}, not {wanted}; name another key, or delete that one")
    }
}

/// `BF.INFO` for a Bloom filter's type and `INFO`, and so on.
pub fn command_for(stored: &StoredType, name: &str) -> Cmd {
    cmd(&format!("{}.{name}", stored.prefix))
}

/// The reply to a type's INFO command.
pub struct Info(HashMap<String, Value>);

impl Info {
    /// `None` for a field that is absent or nil.
    pub fn get<T: FromRedisValue>(&self, name: &str) -> Option<T> {
        let value = self.0.get(name).filter(|value| **value != Value::Nil)?;
        from_redis_value_ref(value).ok()
    }
}

impl FromRedisValue for Info {
    fn from_redis_value(reply: Value) -> Result<Self, ParsingError> {
        HashMap::from_redis_value(reply).map(Self)
    }
}

pub struct TableInfo {
    pub ranges: u64,
    pub expiring: u64,
    pub bytes: u64,
    pub fields: Vec<Vec<u8>>,
}

impl Server {
    /// The reply to TYPE, or `None` where there is no such key.
    pub fn type_of(&mut self, key: &[u8]) -> Result<Option<String>> {
        Ok(self.types_of(&[key])?.remove(0))
    }

    pub fn types_of(&mut self, keys: &[impl AsRef<[u8]>]) -> Result<Vec<Option<String>>> {
        let request = |key: &[u8]| Request::read(cmd("TYPE").arg(key));
        let requests: Vec<_> = keys.iter().map(AsRef::as_ref).map(request).collect();
        let replies = self.run_all(&requests)?.into_iter();
        let names = replies.map(|reply| self.convert::<String>(reply.value?));
        let present = |name: String| (name != "none").then_some(name);
        names.map(|name| name.map(present)).collect()
    }

    /// Whether the key exists. It is an error if it holds something else, or the module is missing.
    pub fn holds(&mut self, key: &[u8], subject: &Subject) -> Result<bool> {
        let held = self.type_of(key)?;
        self.judge_type(key, held, subject)
    }

    /// [`Server::holds`], given the key's type.
    pub fn judge_type(
        &mut self,
        key: &[u8],
        held: Option<String>,
        subject: &Subject,
    ) -> Result<bool> {
        match held {
            Some(name) if subject.includes(&name) => Ok(true),
            Some(name) => Err(subject.wrong_type(key, &name)),
            None => {
                let card = format!("{}.CARD", subject.prefix);
                match self.call::<Value>(cmd(&card).arg(key)) {
                    // Somebody has just made the key, but the module is there.
                    Err(error) if refusal(&error).is_some_and(|it| it.code == "WRONGTYPE") => {
                        Ok(false)
                    }
                    reply => reply.map(|_| false),
                }
            }
        }
    }

    pub fn table_info(&mut self, key: &[u8]) -> Result<TableInfo> {
        let info: Info = self.call(cmd("IPRANGE.INFO").arg(key))?;
        let read = || {
            Some(TableInfo {
                ranges: info.get("ranges")?,
                expiring: info.get("expiring-ranges")?,
                bytes: info.get("memory")?,
                fields: info.get("fields")?,
            })
        };
        read().ok_or_else(|| self.unexpected_reply())
    }

    /// Hands each chunk of a key, with its cursor, to `take`.
    pub fn dump_chunks(
        &mut self,
        key: &[u8],
        stored: &StoredType,
        mut take: impl FnMut(u64, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let (mut cursor, failovers) = (0, self.failovers());
        loop {
            let (next, chunk) = self.call(command_for(stored, "SCANDUMP").arg(key).arg(cursor))?;
            // RedisBloom's cursors are plain offsets, which another node would take.
            if cursor != 0 && self.failovers() != failovers {
                bail!("the primary changed while {} was fetched", quoted(key));
            }
            cursor = next;
            match chunk {
                _ if cursor == 0 => return Ok(()),
                Value::BulkString(chunk) => take(cursor, &chunk)?,
                _ => return Err(self.unexpected_reply()),
            }
        }
    }

    /// How many of the keys each primary has.
    pub fn count_by_primary(&mut self, keys: &[&[u8]]) -> Result<Vec<usize>> {
        let primaries = self.routes.primaries(&mut self.pool)?;
        let node_of = |key: &&[u8]| self.routes.node(slot_of(key));
        let count = |(_, node)| keys.iter().filter(|key| *node_of(key) == node).count();
        Ok(primaries.into_iter().map(count).collect())
    }

    /// Hands each page of the keys that match to `take`, on every primary of a cluster.
    pub fn scan(
        &mut self,
        pattern: &[u8],
        mut take: impl FnMut(&mut Self, Vec<Vec<u8>>) -> Result<()>,
    ) -> Result<()> {
        let primaries = self.routes.primaries(&mut self.pool);
        for (slot, _) in primaries.context("cannot list the cluster's nodes")? {
            // A cursor means nothing to another node, so the scan starts again on a new one.
            let mut scanning = (self.routes.node(slot).clone(), self.failovers());
            let mut cursor = 0u64;
            loop {
                let mut scan = cmd("SCAN");
                scan.arg(cursor).arg("MATCH").arg(pattern);
                let scan = Request::read(scan.arg("COUNT").arg(1000));
                let keys;
                (cursor, keys) = self.run(&Request { slot, ..scan })?;
                let answered = (self.last_route.0.clone(), self.failovers());
                take(self, keys)?;
                if answered != scanning {
                    (scanning, cursor) = (answered, 0);
                } else if cursor == 0 {
                    break;
                }
            }
        }
        Ok(())
    }
}
