//! `import --merge`: adding rows to a live table.

use anyhow::{Context, Result, ensure};
use bloomrange_import::now;
use bloomrange_import::show::{counted, quoted, step_bar};
use bloomrange_iptable::{Built, Field, Range};
use indicatif::HumanCount;
use redis::{Cmd, Value, cmd};

use crate::server::{Need, Request, Server, Ticket};
use crate::table::LocalTable;

/// A transaction holds the server for about a millisecond.
const BATCH_ROWS: usize = 1000;
const BATCH_BYTES: usize = 256 << 10;

/// Ranges that are set one by one leave the table's nodes half full at worst.
const SLACK: u64 = 2;

/// How far the server's clock may be ahead of ours without a false alarm.
const CLOCK_MARGIN_MS: u64 = 60_000;

/// Returns how many of the ranges were new.
pub fn merge(server: &mut Server, key: &[u8], built: &Built, allow_eviction: bool) -> Result<u64> {
    server.check_room(Need {
        keys: &[key],
        bytes: || Ok(SLACK * LocalTable::of(built)?.get()?.memory() as u64),
        largest_request: BATCH_BYTES as u64,
        allow_eviction,
    })?;
    let bar = step_bar(
        format!("merging into {}", quoted(key)),
        built.summary().counts.live(),
    );
    let mut new = 0;
    let mut receive = |server: &mut Server, (ticket, request): (Ticket, Request)| {
        let replies = server.receive(ticket, &request).value?;
        let failure = server.error_within(&replies);
        let replies = replies.as_sequence().unwrap_or_default();
        bar.inc(
            replies
                .iter()
                .filter(|it| matches!(it, Value::Int(_)))
                .count() as u64,
        );
        new += replies.iter().filter(|&it| *it == Value::Int(1)).count() as u64;
        failure.map_or(Ok(()), |refusal| Err(anyhow::Error::from(refusal)))
    };
    let (mut rows, mut in_flight) = (built.rows(), None);
    loop {
        let batch = next_batch(key, &mut rows);
        // As a transaction, it is redirected whole while the key's slot moves.
        let request = (!batch.is_empty()).then(|| Request::transaction(key, &batch));
        let received = in_flight.take().map(|sent| receive(server, sent));
        received.transpose().with_context(|| {
            format!("stopped after merging {}", counted(bar.position(), "range"))
        })?;
        let Some(request) = request else { break };
        in_flight = Some((server.send(&request), request));
    }
    // Had the key gone midway, the next row would have made a new table without a word.
    let held: u64 = server.call(cmd("IPRANGE.CARD").arg(key))?;
    let soon = now() + CLOCK_MARGIN_MS;
    let lasting = built
        .rows()
        .filter(|row| row.1.is_none_or(|expiry| expiry > soon));
    let lasting = lasting.count() as u64;
    ensure!(
        held >= lasting,
        "{} holds {} of the {} merged: the table, or some of them, were deleted, evicted or \
         expired meanwhile",
        quoted(key),
        HumanCount(held),
        counted(lasting, "range")
    );
    Ok(new)
}

fn next_batch<'a>(
    key: &[u8],
    rows: &mut impl Iterator<Item = (Range, Option<u64>, impl Iterator<Item = Field<'a>>)>,
) -> Vec<Cmd> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    while batch.len() < BATCH_ROWS
        && bytes < BATCH_BYTES
        && let Some((range, expires_at, fields)) = rows.next()
    {
        let mut set = Cmd::with_capacity(10, 128);
        set.arg("IPRANGE.SET").arg(key).arg(range.text().as_bytes());
        set.arg(expires_at.map(|time| ("PXAT", time, "GT")));
        for (index, (name, value)) in fields.enumerate() {
            set.arg((index == 0).then_some("FIELDS"))
                .arg(name)
                .arg(value);
            bytes += name.len() + value.len();
        }
        batch.push(set);
    }
    batch
}
