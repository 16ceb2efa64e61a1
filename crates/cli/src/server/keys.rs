//! Finding keys, and asking what they hold.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, bail};
use redis::{ConnectionAddr, Value, cmd, from_redis_value_ref};

use super::{Refusal, Server};
use crate::show::{escaped, quoted};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Filter,
    Table,
}

impl Kind {
    /// From the reply of TYPE. An unfinished load counts, so that its own error shows.
    pub fn of(type_name: &str) -> Option<Self> {
        match type_name {
            "br-filter" | "br-upload" | "MBbloom--" => Some(Self::Filter),
            "br-ranges" => Some(Self::Table),
            _ => None,
        }
    }

    pub fn command(self, name: &str) -> redis::Cmd {
        match self {
            Self::Filter => cmd(&format!("BF.{name}")),
            Self::Table => cmd(&format!("IPRANGE.{name}")),
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Filter => "a Bloom filter",
            Self::Table => "an IP range table",
        }
    }
}

pub struct TableInfo {
    pub ranges: u64,
    pub expiring: u64,
    pub bytes: u64,
}

impl Server {
    /// The reply of TYPE, or `None` where there is no such key.
    pub fn type_of(&mut self, key: &[u8]) -> Result<Option<String>> {
        let name: String = self.call(cmd("TYPE").arg(key))?;
        Ok((name != "none").then_some(name))
    }

    /// Whether the key exists. It is an error if it holds something else.
    pub fn holds(&mut self, key: &[u8], kind: Kind) -> Result<bool> {
        let Some(name) = self.type_of(key)? else {
            return Ok(false);
        };
        let held = match Kind::of(&name) {
            Some(held) if held == kind => return Ok(true),
            Some(held) => held.noun().to_owned(),
            None => format!("a value of type {}", escaped(name)),
        };
        let (key, wanted) = (quoted(key), kind.noun());
        bail!("the key {key} holds {held}, not {wanted}; name another key, or delete that one")
    }

    /// Fails unless the key holds that kind, since a mistyped key would answer "no" to everything.
    pub fn require(&mut self, key: &[u8], kind: Kind) -> Result<()> {
        if self.holds(key, kind)? {
            return Ok(());
        }
        // A missing module is the deeper cause, and any of its commands shows that.
        self.call::<Value>(kind.command("CARD").arg(key))?;
        let maker = match kind {
            Kind::Filter => "add",
            Kind::Table => "import",
        };
        let (key, noun) = (quoted(key), kind.noun());
        bail!("there is no key {key}; check its name, or make {noun} with `bloomrange {maker}`")
    }

    pub fn table_info(&mut self, key: &[u8]) -> Result<TableInfo> {
        let info: HashMap<String, Value> = self.call(cmd("IPRANGE.INFO").arg(key))?;
        let number = |name: &str| {
            let value = info
                .get(name)
                .and_then(|value| from_redis_value_ref::<u64>(value).ok());
            value.ok_or_else(|| self.unexpected_reply())
        };
        Ok(TableInfo {
            ranges: number("ipv4-ranges")? + number("ipv6-ranges")?,
            expiring: number("expiring-ranges")?,
            bytes: number("memory")?,
        })
    }

    /// The filter's window in seconds, if it has one.
    pub fn filter_window(&mut self, key: &[u8]) -> Result<Option<u64>> {
        let info: HashMap<String, Value> = self.call(cmd("BF.INFO").arg(key).arg("FULL"))?;
        Ok(info
            .get("Window")
            .and_then(|seconds| from_redis_value_ref(seconds).ok()))
    }

    /// Hands each chunk of a key, with its cursor, to `take`.
    pub fn dump(
        &mut self,
        key: &[u8],
        kind: Kind,
        mut take: impl FnMut(i64, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut cursor = 0;
        loop {
            let (next, chunk) = self.call(kind.command("SCANDUMP").arg(key).arg(cursor))?;
            cursor = next;
            match chunk {
                _ if cursor == 0 => return Ok(()),
                Value::BulkString(chunk) => take(cursor, &chunk)?,
                _ => return Err(self.unexpected_reply()),
            }
        }
    }

    /// The keys that match, on every primary of a cluster.
    pub fn keys_matching(&mut self, pattern: &[u8]) -> Result<BTreeSet<Vec<u8>>> {
        let mut keys = BTreeSet::new();
        for node in self.primaries()? {
            self.home = node;
            let mut cursor = 0u64;
            loop {
                let mut scan = cmd("SCAN");
                scan.arg(cursor)
                    .arg("MATCH")
                    .arg(pattern)
                    .arg("COUNT")
                    .arg(1000);
                let found: Vec<Vec<u8>>;
                (cursor, found) = self.call(&scan)?;
                keys.extend(found);
                if cursor == 0 {
                    break;
                }
            }
        }
        Ok(keys)
    }

    fn primaries(&mut self) -> Result<Vec<ConnectionAddr>> {
        // HELLO needs no permission, where INFO and CLUSTER do.
        let hello: HashMap<String, Value> = match self.call(cmd("HELLO").arg(2)) {
            Err(error) if error.is::<Refusal>() => HashMap::new(),
            hello => hello?,
        };
        if hello.get("mode") != Some(&Value::BulkString(b"cluster".into())) {
            return Ok(vec![self.home.clone()]);
        }
        let mut primaries = Vec::new();
        for slots in self.call::<Vec<Value>>(cmd("CLUSTER").arg("SLOTS"))? {
            let primary = slots
                .as_sequence()
                .and_then(|slots| slots.get(2)?.as_sequence()?.get(..2));
            let Some([host, Value::Int(port)]) = primary else {
                return Err(self.unexpected_reply());
            };
            let host: Option<String> = from_redis_value_ref(host)?;
            let named = format!("{}:{port}", host.unwrap_or_default());
            let node = self.endpoint.node(&self.home, &named)?;
            if !primaries.contains(&node) {
                primaries.push(node);
            }
        }
        Ok(primaries)
    }
}
