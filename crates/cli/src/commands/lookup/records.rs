//! A JSON line for each address.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use bloomrange_iptable::{Address, EXPIRES_AT_FIELD, RANGE_FIELD, Spelling};
use redis::Value;

use super::tables::{BulkLines, Table, UNEXPECTED};
use crate::formats::json::{write_key, write_members, write_text};
use crate::stream::Batch;

/// One table's answers to a batch.
enum Records<'a> {
    Whole(std::slice::Iter<'a, Value>),
    /// The range, its expiry, and then the fields that were chosen.
    Chosen(BulkLines<'a>, &'a [Vec<u8>]),
}

/// Puts the range and its expiry before the chosen fields, so that a line is like a whole record's.
pub fn ask_for_ranges(table: &mut Table) {
    let own = [RANGE_FIELD, EXPIRES_AT_FIELD].map(Vec::from);
    table.asked.retain(|name| !own.contains(name));
    table.asked.splice(..0, own);
}

/// `on_bad` gets each line that is no address.
pub fn write_lines(
    out: &mut Vec<u8>,
    addresses: &Batch,
    tables: &[Table],
    answers: &[Value],
    mut on_bad: impl FnMut(&[u8]),
) -> Result<()> {
    let mut records = Vec::new();
    for (table, answers) in tables.iter().zip(answers) {
        records.push(match table.asked.get(2..) {
            Some(names) => Records::Chosen(BulkLines::new(answers)?, names),
            None => Records::Whole(answers.as_sequence().context(UNEXPECTED)?.iter()),
        });
    }
    let (first, others) = records.split_first_mut().context(UNEXPECTED)?;
    for address in addresses.lines() {
        out.extend_from_slice(b"{\"address\":");
        write_text(out, String::from_utf8_lossy(address).trim())?;
        out.push(b',');
        if !first.write_next(out, address)? {
            on_bad(address);
        }
        for (index, (records, table)) in others.iter_mut().zip(&tables[1..]).enumerate() {
            out.extend_from_slice(if index == 0 { b",\"also\":{" } else { b"," });
            write_key(out, &String::from_utf8_lossy(&table.key))?;
            out.push(b'{');
            records.write_next(out, address)?;
            out.push(b'}');
        }
        out.extend_from_slice(if others.is_empty() { b"}\n" } else { b"}}\n" });
    }
    Ok(())
}

impl Records<'_> {
    /// Writes the next answer's members. Returns false if the line is no address.
    fn write_next(&mut self, out: &mut Vec<u8>, address: &[u8]) -> Result<bool> {
        match self {
            Self::Whole(records) => match records.next().context(UNEXPECTED)? {
                Value::Nil => write_gap(out),
                Value::ServerError(error) => write_error(out, error.details().unwrap_or_default()),
                record => write_whole(out, record).map(|()| true),
            },
            Self::Chosen(line, names) => {
                line.advance()?;
                match line.mark {
                    b'0' => write_gap(out),
                    b'1' => write_chosen(out, line, names).map(|()| true),
                    _ => {
                        let cause = Address::parse(address, Spelling::Lookup).err();
                        let (cause, text) = (cause.context(UNEXPECTED)?, address.escape_ascii());
                        write_error(out, &format!("invalid address '{text}': {cause}"))
                    }
                }
            }
        }
    }
}

fn write_gap(out: &mut Vec<u8>) -> Result<bool> {
    write_key(out, RANGE_FIELD)?;
    out.extend_from_slice(b"null");
    Ok(true)
}

fn write_error(out: &mut Vec<u8>, text: &str) -> Result<bool> {
    write_key(out, "error")?;
    write_text(out, text)?;
    Ok(false)
}

fn write_whole(out: &mut Vec<u8>, record: &Value) -> Result<()> {
    let (pairs, odd) = record.as_sequence().unwrap_or_default().as_chunks();
    ensure!(odd.is_empty(), UNEXPECTED);
    let ([_, range], mut fields) = pairs.split_first().context(UNEXPECTED)?;
    let mut expires_at = None;
    if let [[name, time], rest @ ..] = fields
        && bytes(name) == EXPIRES_AT_FIELD.as_bytes()
    {
        (expires_at, fields) = (Some(redis::from_redis_value_ref(time)?), rest);
    }
    let fields = fields
        .iter()
        .map(|[name, value]| (bytes(name), bytes(value)));
    Ok(write_members(out, bytes(range), expires_at, fields)?)
}

fn write_chosen(out: &mut Vec<u8>, line: &BulkLines, names: &[Vec<u8>]) -> Result<()> {
    let expires_at = str::from_utf8(&line.value(1))?.parse().ok();
    let values: Vec<Cow<[u8]>> = (2..2 + names.len())
        .map(|place| line.value(place))
        .collect();
    let fields = names
        .iter()
        .zip(&values)
        .filter(|(_, value)| !value.is_empty());
    let fields = fields.map(|(name, value)| (&name[..], &value[..]));
    Ok(write_members(out, &line.value(0), expires_at, fields)?)
}

fn bytes(value: &Value) -> &[u8] {
    match value {
        Value::BulkString(bytes) => bytes,
        Value::SimpleString(text) => text.as_bytes(),
        _ => &[],
    }
}
