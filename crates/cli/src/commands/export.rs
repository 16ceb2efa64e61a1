//! `export`.

use std::io::Write;

use anyhow::Result;
use bloomrange_base::catalog::IP_TABLE;
use bloomrange_import::show::{byte_bar, quoted, step_bar};
use bloomrange_import::{ProgressBars, now};
use bloomrange_iptable::{EXPIRES_AT_FIELD, Entry, Family, RANGE_FIELD, Table};
use indicatif::ProgressBar;

use crate::args::{ConnectionArgs, Export, ExportFormat};
use crate::formats::cells::Dialect;
use crate::formats::{cidr, json};
use crate::output::{message, print, print_if_full};
use crate::server::{Server, TABLE, refusal};
use crate::table::{LocalTable, unknown_field};

pub fn run(args: &Export, connection: &ConnectionArgs) -> Result<()> {
    let mut server = Server::open(connection)?;
    let (fetched, empty) = (
        server.despite_failover(|server| fetch(server, args))?,
        Table::default(),
    );
    let table = fetched.as_ref().map_or(Ok(&empty), LocalTable::get)?;
    let names = table.field_names();
    for (name, _) in &args.conditions {
        if !names.contains(&name.as_bytes()) && !args.absence.allow_missing {
            return unknown_field(name, &names);
        }
    }
    let now = now();
    let bar = match ProgressBars::unless_printing_to_terminal() {
        ProgressBars::Shown => step_bar("writing".to_owned(), table.counts(now).live()),
        ProgressBars::Hidden => ProgressBar::hidden(),
    };
    let stored: Box<dyn Iterator<Item = Entry>> = match args.within {
        Some(outer) => Box::new(table.entries_within(outer, None)),
        None => Box::new(table.entries_after(None)),
    };
    let live = stored.filter(|entry| entry.is_live(now));
    let mut ever_met = vec![false; args.conditions.len()];
    let entries = bar
        .wrap_iter(live)
        .filter(|entry| is_chosen(entry, args, &mut ever_met));
    let mut out = Vec::new();
    match args.format {
        ExportFormat::Json => write_json(&mut out, entries)?,
        ExportFormat::Csv => write_csv(&mut out, entries, &names, table.has_expiries())?,
        ExportFormat::Cidr => {
            for (network, prefix) in cidr::cover(entries.map(|entry| entry.range)) {
                writeln!(out, "{network}/{prefix}")?;
                print_if_full(&mut out)?;
            }
        }
    }
    print(&mut out)?;
    for ((name, value), is_met) in args.conditions.iter().zip(ever_met) {
        if !is_met && !args.absence.allow_missing {
            let condition = quoted(format!("{name}={value}"));
            message(format_args!(
                "Note: no range matches {condition}; letter case counts"
            ));
        }
    }
    Ok(())
}

/// Goes by chunks and not IPRANGE.SCAN: they cost the server far less, and a table that is replaced
/// meanwhile gives an error, before anything is printed, where a scan would mix the two.
fn fetch(server: &mut Server, args: &Export) -> Result<Option<LocalTable>> {
    let key = args.key.as_encoded_bytes();
    let mut table = LocalTable::default();
    let bar = byte_bar(format!("fetching {}", quoted(key)), None);
    let fetched = server.dump_chunks(key, &IP_TABLE, |cursor, chunk| {
        bar.inc(chunk.len() as u64);
        table.load_chunk(cursor, chunk)
    });
    match fetched {
        Err(error) if refusal(&error).is_some() && !server.holds(key, TABLE)? => {
            match args.absence.allow_missing {
                true => Ok(None),
                false => Err(TABLE.missing(key)),
            }
        }
        fetched => fetched.map(|()| Some(table)),
    }
}

/// Every field that `--where` names must have one of the values given for it. Marks in `ever_met`
/// each condition that the entry meets.
fn is_chosen(entry: &Entry, args: &Export, ever_met: &mut [bool]) -> bool {
    let meets = |(name, value): &(String, String)| {
        let found = entry
            .fields
            .clone()
            .find(|field| field.0 == name.as_bytes());
        has_value(found.map_or(&[], |(_, held)| held), value.as_bytes())
    };
    for (condition, is_met) in args.conditions.iter().zip(ever_met) {
        *is_met = *is_met || meets(condition);
    }
    let is_met = |name: &str| args.conditions.iter().any(|it| it.0 == name && meets(it));
    let is_family = args.ipv4 == args.ipv6 || args.ipv4 == (entry.range.family() == Family::V4);
    is_family && args.conditions.iter().all(|(name, _)| is_met(name))
}

/// Whether `held` is the value, or a list with it, as `import` joins them. A comma before a space
/// is part of a name, as in `Example, Inc`.
fn has_value(held: &[u8], value: &[u8]) -> bool {
    let joints = memchr::memchr_iter(b',', held).filter(|&at| held.get(at + 1) != Some(&b' '));
    let mut start = 0;
    let is_value = |end: usize| &held[std::mem::replace(&mut start, end + 1)..end] == value;
    held == value || (!value.is_empty() && joints.chain([held.len()]).any(is_value))
}

fn write_json<'a>(out: &mut Vec<u8>, entries: impl Iterator<Item = Entry<'a>>) -> Result<()> {
    for entry in entries {
        out.push(b'{');
        json::write_members(
            out,
            entry.range.text().as_bytes(),
            entry.expires_at,
            entry.fields,
        )?;
        out.extend_from_slice(b"}\n");
        print_if_full(out)?;
    }
    Ok(())
}

/// `names` are sorted.
fn write_csv<'a>(
    out: &mut Vec<u8>,
    entries: impl Iterator<Item = Entry<'a>>,
    names: &[&[u8]],
    has_expiries: bool,
) -> Result<()> {
    let csv = Dialect::Csv(b',');
    let own = &[RANGE_FIELD, EXPIRES_AT_FIELD].map(str::as_bytes)[..1 + usize::from(has_expiries)];
    csv.write_row(out, own.iter().chain(names).copied());
    let mut values: Vec<&[u8]> = vec![b""; names.len()];
    for entry in entries {
        values.fill(b"");
        for (name, value) in entry.fields {
            values[names.partition_point(|&other| other < name)] = value;
        }
        let expiry = entry
            .expires_at
            .map(|time| time.to_string())
            .unwrap_or_default();
        let range = entry.range.text();
        let own = &[range.as_bytes(), expiry.as_bytes()][..own.len()];
        csv.write_row(out, own.iter().chain(&values).copied());
        print_if_full(out)?;
    }
    Ok(())
}
