//! Asking the tables about a batch of addresses.

use std::borrow::Cow;

use anyhow::{Context, Result, bail};
use bloomrange_import::show::quoted;
use redis::{Cmd, Value, cmd};

use crate::args::Lookup;
use crate::server::{Reply, Request, Server, TABLE, refusal};
use crate::stream::Batch;

/// So many of the largest records still fit one reply of IPRANGE.BULKGET.
pub const BATCH_LINES: usize = 1000;

pub const UNEXPECTED: &str = "the server's reply is not one record for each address";

pub struct Table {
    pub key: Vec<u8>,
    /// The names that its ranges had at the start.
    pub fields: Vec<Vec<u8>>,
    /// The fields to ask for. Without any, whole records are.
    pub asked: Vec<Vec<u8>>,
}

pub struct Tables {
    pub tables: Vec<Table>,
    pub allow_missing: bool,
}

impl Tables {
    pub fn open(server: &mut Server, args: &Lookup) -> Result<Self> {
        let allow_missing = args.absence.allow_missing;
        let mut open = |key: &[u8]| {
            let fields = match server.table_info(key) {
                Ok(info) => info.fields,
                Err(error) if refusal(&error).is_none() || server.holds(key, TABLE)? => {
                    return Err(error);
                }
                Err(_) if allow_missing => Vec::new(),
                Err(_) => return Err(TABLE.missing(key)),
            };
            let (key, asked) = (key.to_vec(), Vec::new());
            Ok(Table { key, fields, asked })
        };
        let keys = [&args.stream.key].into_iter().chain(&args.also);
        let tables = keys.map(|key| open(key.as_encoded_bytes()));
        Ok(Self {
            tables: tables.collect::<Result<_>>()?,
            allow_missing,
        })
    }

    /// A missing key reads as an empty table, so each lookup is followed by a look at the key.
    pub fn requests(&self, addresses: &Batch) -> Vec<Request> {
        let both = |table: &Table| {
            [
                table.lookup(addresses),
                cmd("EXISTS").arg(&table.key).take(),
            ]
        };
        let commands = self.tables.iter().flat_map(both);
        commands.map(|command| Request::read(&command)).collect()
    }

    /// Each table's answers, from the replies to [`Tables::requests`].
    pub fn answers(&self, replies: Vec<Reply>) -> Result<Vec<Value>> {
        let mut replies = replies.into_iter();
        let mut next = || replies.next().context(UNEXPECTED)?.value;
        let answers = |table: &Table| {
            let name = || quoted(&table.key);
            let answers = next().with_context(|| format!("cannot read {}", name()))?;
            if next()? == Value::Int(0) && !self.allow_missing {
                bail!(
                    "the table {} is gone: it was deleted or evicted, or it or its last range \
                     expired. With --allow-missing it reads as empty",
                    name()
                );
            }
            Ok(answers)
        };
        self.tables.iter().map(answers).collect()
    }
}

impl Table {
    pub fn has(&self, field: &[u8]) -> bool {
        self.fields.iter().any(|name| name == field)
    }

    /// Has the field asked for, and returns its place among the values of an answer.
    pub fn ask(&mut self, field: &[u8]) -> usize {
        let place = self.asked.iter().position(|name| name == field);
        place.unwrap_or_else(|| {
            self.asked.push(field.to_vec());
            self.asked.len() - 1
        })
    }

    fn lookup(&self, addresses: &Batch) -> Cmd {
        if !self.asked.is_empty() {
            let mut bulk = cmd("IPRANGE.BULKGET");
            bulk.arg(&self.key).arg("LINES").arg(&addresses.text);
            return bulk.arg("FIELDS").arg(&self.asked).take();
        }
        let mut each = cmd("IPRANGE.MGET");
        each.arg(&self.key);
        for address in addresses.lines() {
            // As it stands, this line would be taken for the command's keyword.
            let is_keyword = address.eq_ignore_ascii_case(b"FIELDS");
            each.arg(if is_keyword { b" FIELDS" } else { address });
        }
        each
    }
}

/// A line of IPRANGE.BULKGET's reply, and the lines after it.
pub struct BulkLines<'a> {
    rest: &'a [u8],
    has_escapes: bool,
    /// `1` for a range, `0` in a gap, `!` for what is no address.
    pub mark: u8,
    values: Vec<&'a [u8]>,
}

impl<'a> BulkLines<'a> {
    pub fn new(reply: &'a Value) -> Result<Self> {
        let Value::BulkString(rest) = reply else {
            bail!(UNEXPECTED);
        };
        Ok(Self {
            has_escapes: memchr::memchr(b'\\', rest).is_some(),
            rest,
            mark: b'0',
            values: Vec::new(),
        })
    }

    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        let [mark, rest @ ..] = self.rest else {
            bail!(UNEXPECTED);
        };
        (self.mark, self.rest) = (*mark, rest);
        self.values.clear();
        while let [b'\t', rest @ ..] = self.rest {
            let value;
            let end = rest.iter().position(|byte| matches!(byte, b'\t' | b'\n'));
            (value, self.rest) = rest.split_at(end.context(UNEXPECTED)?);
            self.values.push(value);
        }
        self.rest = self.rest.strip_prefix(b"\n").context(UNEXPECTED)?;
        Ok(())
    }

    /// Empty where there is no range, or it lacks the field.
    #[inline]
    pub fn value(&self, place: usize) -> Cow<'a, [u8]> {
        let value = self.values.get(place).copied().unwrap_or_default();
        match self.has_escapes {
            true => unescaped(value).into(),
            false => value.into(),
        }
    }
}

fn unescaped(value: &[u8]) -> Vec<u8> {
    let mut bytes = value.iter().copied();
    let next = || match bytes.next()? {
        b'\\' => bytes.next().map(|letter| match letter {
            b't' => b'\t',
            b'n' => b'\n',
            b'r' => b'\r',
            same => same,
        }),
        plain => Some(plain),
    };
    std::iter::from_fn(next).collect()
}
