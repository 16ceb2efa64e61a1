//! `import`.

use std::fmt::Write;

use anyhow::{Result, ensure};
use bloomrange_iptable::{Built, Summary};
use indicatif::{DecimalBytes, HumanCount};
use redis::cmd;

use super::print;
use crate::args::{Connection, Import};
use crate::server::{Kind, Server, Staged, TableInfo};
use crate::show::{byte_bar, counted, listed, message, quoted};
use bloomrange_import::{Columns, Options, Report, read_files};

pub fn run(args: &Import, connection: &Connection) -> Result<()> {
    let key = args.key.as_encoded_bytes();
    let options = Options {
        format: args.format.clone(),
        columns: args.columns.as_deref().map(Columns::given).transpose()?,
        fields: args.fields.clone(),
        language: Some(args.language.clone()),
        encoding: args.encoding,
        exclude: args.exclude.clone(),
        skip_bad_rows: args.skip_bad_rows,
        allow_truncated: args.allow_truncated,
        ..Options::default()
    };
    let mut server = (!args.dry_run).then(|| connection.open()).transpose()?;
    let read = || read_files(&args.files, &options);
    let (built, report) = match &mut server {
        Some(server) => {
            // A wrong key or a missing module shows before the files are read, which takes a while.
            server.holds(key, Kind::Table)?;
            server.call::<u64>(cmd("IPRANGE.CARD").arg(key))?;
            server.idle_during(read)?
        }
        None => read()?,
    };
    let ranges = built.summary().counts.live();
    judge(&report, ranges, args)?;

    let mut summary = describe(built.summary(), &report);
    let (ranges, name) = (counted(ranges, "range"), quoted(key));
    let headline = if let Some(server) = &mut server {
        let (old, bytes) = replace(server, key, &built, args.force)?;
        summary.push(("memory", DecimalBytes(bytes).to_string()));
        summary.push(("replaced", change(old, built.summary().counts.live())));
        format!("Imported {ranges} into {name}")
    } else {
        format!("Would import {ranges} into {name}")
    };
    let mut text = headline + "\n";
    for (label, value) in summary {
        writeln!(text, "  {label:<9}{value}")?;
    }
    for note in report.truncations.iter().chain(&report.notes) {
        message(format_args!("Note: {note}"));
    }
    print(&mut text.into_bytes())
}

/// Lists the rows that were left out, and refuses an empty import unless it is forced.
fn judge(report: &Report, ranges: u64, args: &Import) -> Result<()> {
    if report.bad_rows > 0 {
        message(report.list_bad_rows());
    }
    ensure!(
        ranges > 0 || args.force,
        "the import is empty: no row gives a range. Nothing was changed. With --force it deletes \
         the table"
    );
    Ok(())
}

/// Returns what the old table was, and the bytes that the new one takes.
fn replace(
    server: &mut Server,
    key: &[u8],
    built: &Built,
    force: bool,
) -> Result<(Option<TableInfo>, u64)> {
    let counts = built.summary().counts;
    let inspect = |server: &mut Server| {
        let exists = server.holds(key, Kind::Table)?;
        let old = exists.then(|| server.table_info(key)).transpose()?;
        if let Some(old) = old.as_ref().filter(|_| !force) {
            protect(old, key, counts.live())?;
        }
        anyhow::Ok(old)
    };
    let old = inspect(server)?;
    if counts.live() == 0 {
        server.call::<()>(cmd("UNLINK").arg(key))?;
        return Ok((old, 0));
    }

    let mut staged = Staged::new(server, key, Kind::Table);
    let bar = byte_bar(format!("loading {}", quoted(key)), None);
    for chunk in built.chunks() {
        staged.load(chunk.cursor as i64, &chunk.data)?;
        bar.inc(chunk.data.len() as u64);
    }
    staged.await_chunks()?;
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
    staged.swap(None, (!force).then_some(guard))?;
    Ok((old, new.bytes))
}

fn protect(old: &TableInfo, key: &[u8], ranges: u64) -> Result<()> {
    let key = quoted(key);
    ensure!(
        old.expiring == 0,
        "{key} holds {}, which may be live bans. Nothing was changed. Import into another key, \
         or add --force",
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

fn describe(summary: &Summary, report: &Report) -> Vec<(&'static str, String)> {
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
            "repeated later with other fields (the last is kept)",
            summary.replaced,
        ),
    ]);
    for (reason, rows) in skipped.filter(|&(_, rows)| rows > 0) {
        lines.push(("skipped", format!("{} {reason}", counted(rows, "row"))));
    }
    lines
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
