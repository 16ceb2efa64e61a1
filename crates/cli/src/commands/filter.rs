//! `add` and `check`.

use anyhow::{Result, bail, ensure};
use redis::{Cmd, Value, cmd};

use super::batches::{Batch, Job};
use super::print;
use crate::args::{Add, Check, Connection, Stream};
use crate::server::{Kind, Refusal, Server};
use crate::show::{counted, message, quoted};
use bloomrange_import::input::ProgressBars;

const BULK_ADD: &str = "BF.BULKADD";
const BATCH_LINES: usize = 16_384;

const DEFAULT_CAPACITY: u64 = 100_000;
const DEFAULT_ERROR_RATE: f64 = 0.01;

pub fn add(args: &Add, connection: &Connection) -> Result<()> {
    let key = args.stream.key.as_encoded_bytes();
    let mut server = connection.open()?;
    prepare(&mut server, key, args)?;
    let (mut lines, mut new) = (0, 0);
    let outcome =
        bulk(BULK_ADD, &args.stream, ProgressBars::Shown).run(&mut server, |batch, reply| {
            let bitmap = bitmap(batch, reply)?;
            lines += batch.count as u64;
            new += bitmap
                .iter()
                .map(|byte| u64::from(byte.count_ones()))
                .sum::<u64>();
            Ok(())
        });
    if let Err(mut error) = outcome {
        // The server counts from the start of the batch, which means nothing to the user.
        if let Some(refusal) = error.downcast_mut::<Refusal>() {
            lines += take_item_count(&mut refusal.text).unwrap_or(0);
        }
        return Err(match lines {
            0 => error,
            _ => error.context(format!("stopped after adding {}", counted(lines, "item"))),
        });
    }
    let (lines, new) = (counted(lines, "item"), indicatif::HumanCount(new));
    message(format_args!("Added {lines} to {}: {new} new", quoted(key)));
    Ok(())
}

pub fn check(args: &Check, connection: &Connection) -> Result<()> {
    let mut server = connection.open()?;
    server.require(args.stream.key.as_encoded_bytes(), Kind::Filter)?;
    let mut results = Vec::new();
    let job = bulk(
        "BF.BULKEXISTS",
        &args.stream,
        ProgressBars::unless_printing_to_terminal(),
    );
    job.run(&mut server, |batch, reply| {
        let bitmap = bitmap(batch, reply)?;
        for (index, line) in batch.lines().enumerate() {
            let found = bitmap[index / 8] & (0x80 >> (index % 8)) != 0;
            if found != args.missing {
                results.extend_from_slice(line);
                results.push(b'\n');
            }
        }
        print(&mut results)
    })
}

/// Creates the filter if options ask for one. Without any, the server's defaults apply.
fn prepare(server: &mut Server, key: &[u8], args: &Add) -> Result<()> {
    let is_sized = args.capacity.is_some() || args.error_rate.is_some();
    if !server.holds(key, Kind::Filter)? && (is_sized || args.window.is_some()) {
        let mut reserve = cmd("BF.RESERVE");
        reserve
            .arg(key)
            .arg(args.error_rate.unwrap_or(DEFAULT_ERROR_RATE));
        reserve.arg(args.capacity.unwrap_or(DEFAULT_CAPACITY));
        reserve.arg(args.window.map(|seconds| ("WINDOW", seconds)));
        match server.call::<()>(&reserve) {
            // Another `add`, started alongside, made it first.
            Err(_) if server.holds(key, Kind::Filter)? => {}
            outcome => return outcome,
        }
    } else if is_sized {
        let key = quoted(key);
        message(format_args!(
            "{key} exists, and keeps its capacity and error rate"
        ));
    }
    if let Some(wanted) = args.window {
        ensure!(
            server.filter_window(key)? == Some(wanted),
            "{} exists without a window of {wanted} seconds; drop --window, or name another key",
            quoted(key)
        );
    }
    Ok(())
}

fn bulk(
    name: &'static str,
    stream: &Stream,
    progress: ProgressBars,
) -> Job<impl Fn(&Batch) -> Cmd + use<>> {
    let key = stream.key.as_encoded_bytes().to_vec();
    Job {
        files: stream.files.clone(),
        progress,
        max_lines: BATCH_LINES,
        writes: name == BULK_ADD,
        command: move |batch: &Batch| cmd(name).arg(&key).arg("LINES").arg(&batch.text).take(),
    }
}

fn bitmap(batch: &Batch, reply: Value) -> Result<Vec<u8>> {
    match reply {
        Value::BulkString(bitmap) if bitmap.len() == batch.count.div_ceil(8) => Ok(bitmap),
        _ => bail!("the server's reply does not have one bit for each item"),
    }
}

/// Cuts `after N items` off the end of an error.
fn take_item_count(error: &mut String) -> Option<u64> {
    let (cause, count) = error.strip_suffix(" items")?.rsplit_once(" after ")?;
    let (length, count) = (
        cause.trim_end_matches([',', ';']).len(),
        count.parse().ok()?,
    );
    error.truncate(length);
    Some(count)
}
