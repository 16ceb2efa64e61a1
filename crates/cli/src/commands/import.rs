//! `import`.

use std::fmt::Write;

use anyhow::{Result, ensure};
use bloomrange_base::catalog::IP_TABLE;
use bloomrange_import::show::{byte_bar, counted, listed, quoted};
use bloomrange_import::{Columns, Options, Report, now, read_files};
use bloomrange_iptable::{Built, Family, Range, Summary};
use indicatif::{DecimalBytes, HumanCount};
use redis::cmd;

use super::merge::merge;
use crate::args::{ConnectionArgs, Import};
use crate::output::{message, print};
use crate::server::{Need, Request, Server, Staged, TABLE, TableInfo};
use crate::table::LocalTable;

const LARGEST_CHUNK: u64 = 1 << 20;

pub fn run(args: &Import, connection: &ConnectionArgs) -> Result<()> {
    let key = args.key.as_encoded_bytes();
    let options = Options {
        format: args.format.clone(),
        columns: args.columns.as_deref().map(Columns::given).transpose()?,
        fields: args.fields.clone(),
        language: Some(args.language.clone()),
        encoding: args.encoding,
        exclude: args.exclude.clone(),
        default_expiry: args.ttl.map(|seconds| now() + seconds * 1000),
        extra_fields: args.set.clone(),
        keep_longest_lived: args.merge,
        skip_bad_rows: args.skip_bad_rows,
        allow_truncated: args.allow_truncated,
    };
    let mut server = (!args.dry_run)
        .then(|| Server::open(connection))
        .transpose()?;
    if let Some(server) = &mut server {
        // A wrong key or a missing module shows before the files are read, which takes a while.
        server.holds(key, TABLE)?;
    }
    let (built, report) = read_files(&args.files, &options)?;
    if report.bad_rows > 0 {
        message(report.list_bad_rows());
    }
    let count = built.summary().counts.live();
    ensure!(
        count > 0 || args.force || args.merge,
        "the import is empty: no row gives a range. Nothing was changed. With --force it deletes \
         the table"
    );

    let mut summary = describe(built.summary(), &report, args.merge);
    if args.merge {
        summary.extend(widest(&built).map(|text| ("widest", text)));
    }
    let done = match (&mut server, args.merge) {
        (None, false) => "Would import",
        (None, true) => "Would merge",
        (Some(_), true) if count == 0 => "Merged",
        (Some(server), true) => {
            let allow_eviction = args.eviction.allow_eviction;
            let new =
                server.despite_failover(|server| merge(server, key, &built, allow_eviction))?;
            let [new, old] = [new, count - new].map(HumanCount);
            summary.push(("merged", format!("{new} new, {old} already there")));
            "Merged"
        }
        (Some(server), false) => {
            let mut force = args.force;
            let (old, bytes) =
                server.despite_failover(|server| replace(server, args, &built, &mut force))?;
            summary.push(("memory", DecimalBytes(bytes).to_string()));
            summary.push(("replaced", change(old, count)));
            "Imported"
        }
    };
    let mut text = format!("{done} {} into {}\n", counted(count, "range"), quoted(key));
    for (label, value) in summary {
        writeln!(text, "  {label:<9}{value}")?;
    }
    for note in report.truncations.iter().chain(&report.notes) {
        message(format_args!("Note: {note}"));
    }
    print(&mut text.into_bytes())
}

/// Returns what the old table was, and the bytes that the new one takes.
///
/// Sets `force` once the swap is done. If a failover calls for another go, the table in the way
/// may be this very import.
fn replace(
    server: &mut Server,
    args: &Import,
    built: &Built,
    force: &mut bool,
) -> Result<(Option<TableInfo>, u64)> {
    let (key, counts, is_forced) = (args.key.as_encoded_bytes(), built.summary().counts, *force);
    let inspect = |server: &mut Server| {
        let exists = server.holds(key, TABLE)?;
        let old = exists.then(|| server.table_info(key)).transpose()?;
        if let Some(old) = old.as_ref().filter(|_| !is_forced) {
            protect(old, key, counts.live())?;
        }
        anyhow::Ok(old)
    };
    let old = inspect(server)?;
    if counts.live() == 0 {
        server.run::<()>(&Request::write(cmd("UNLINK").arg(key)))?;
        return Ok((old, 0));
    }
    server.check_room(Need {
        keys: &[key],
        bytes: || Ok(LocalTable::of(built)?.get()?.memory() as u64),
        largest_request: LARGEST_CHUNK,
        allow_eviction: args.eviction.allow_eviction,
    })?;

    let mut staged = Staged::new(server, key);
    let bar = byte_bar(format!("loading {}", quoted(key)), None);
    for chunk in built.chunks() {
        staged.load_chunk(&IP_TABLE, chunk.cursor, &chunk.data)?;
        bar.inc(chunk.data.len() as u64);
    }
    staged.await_writes()?;
    let new = staged.server.table_info(&staged.name)?;
    // Ranges that expire may have done so on the way.
    ensure!(
        new.ranges - new.expiring == counts.live() - counts.expiring,
        "the server holds {} of the {}. Nothing was changed",
        HumanCount(new.ranges),
        counted(counts.live(), "range")
    );
    // A ban may have been set since the first look.
    let guard = |server: &mut Server| inspect(server).map(drop);
    staged.swap(None, (!is_forced).then_some(guard))?;
    *force = true;
    Ok((old, new.bytes))
}

fn protect(old: &TableInfo, key: &[u8], ranges: u64) -> Result<()> {
    let key = quoted(key);
    ensure!(
        old.expiring == 0,
        "{key} holds {}, which may be live bans. Nothing was changed. Import into another key, \
         add the rows with --merge, or replace the table with --force",
        counted(old.expiring, "expiring range")
    );
    ensure!(
        2 * ranges >= old.ranges,
        "the import has {}, under half of the {} in {key}. Nothing was changed. If that is \
         right, add --force",
        counted(ranges, "range"),
        HumanCount(old.ranges)
    );
    Ok(())
}

fn describe(summary: &Summary, report: &Report, is_merge: bool) -> Vec<(&'static str, String)> {
    let layouts = report.layouts.iter();
    let mut lines: Vec<_> = layouts
        .map(|(file, layout)| ("layout", format!("{file}: {layout}")))
        .collect();
    let [ipv4, ipv6] = [summary.counts.ipv4, summary.counts.ipv6].map(HumanCount);
    lines.push(("ranges", format!("{ipv4} IPv4, {ipv6} IPv6")));
    lines.push((
        "records",
        format!("{} distinct", HumanCount(summary.records)),
    ));
    lines.push(match summary.field_names.is_empty() {
        true => ("fields", "none".to_owned()),
        false => ("fields", listed(&summary.field_names)),
    });
    let skipped = report.skipped.iter().map(|(&reason, &rows)| (reason, rows));
    let skipped = skipped.chain([
        ("that cannot be read", report.bad_rows),
        ("repeated exactly", summary.repeated - summary.replaced),
        (
            match is_merge {
                true => "repeated with other fields or expiry (the longest-lived is kept)",
                false => "repeated later with other fields (the last is kept)",
            },
            summary.replaced,
        ),
    ]);
    for (reason, rows) in skipped.filter(|&(_, rows)| rows > 0) {
        lines.push(("skipped", format!("{} {reason}", counted(rows, "row"))));
    }
    lines
}

/// Each family's widest range, unless that is one address. No old table checks a merge's size.
fn widest(built: &Built) -> impl Iterator<Item = String> {
    [Family::V4, Family::V6].into_iter().filter_map(|family| {
        let ranges = built.rows().map(|row| row.0);
        let width = |range: &Range| range.last_bits() - range.first_bits();
        let range = ranges
            .filter(|it| it.family() == family)
            .max_by_key(width)?;
        match (family, width(&range)) {
            (_, 0) => None,
            (Family::V4, more) => Some(format!("{range}, {}", counted(more as u64 + 1, "address"))),
            (Family::V6, _) => Some(range.to_string()),
        }
    })
}

fn change(old: Option<TableInfo>, ranges: u64) -> String {
    let Some(old) = old else {
        return "nothing: the key is new".to_owned();
    };
    let difference = match HumanCount(ranges.abs_diff(old.ranges)) {
        HumanCount(0) => "as many".to_owned(),
        more if ranges > old.ranges => format!("{more} more"),
        fewer => format!("{fewer} fewer"),
    };
    let (before, size) = (counted(old.ranges, "range"), DecimalBytes(old.bytes));
    format!("{before} in {size}; now {difference}")
}
