//! Removing ranges: `DEL`, and reclaiming those that have expired. The last takes the key with it.

use std::ffi::CStr;

use bloomrange_base::Result;
use bloomrange_host::{Args, Change, Context, Counter, KeyMut, Part, Replay, Write};
use bloomrange_iptable::syntax::Del;
use bloomrange_iptable::{Range, Stored, Table};

use super::open::table_mut;

/// A write adds at most one range, so with this no rate of writes can outrun upkeep.
pub const RECLAIMED_PER_WRITE: usize = 16;
/// A fraction of a millisecond's work.
const RECLAIMED_PER_UPKEEP: usize = 256;

const DELETED: &CStr = c"iprange.del";
const RECLAIMED: &CStr = c"iprange.expired";

pub static EXPIRED: Counter = Counter::named("ranges_expired");

pub fn del(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    let Del { within, ranges } = Del::parse(args, &context.limit::<Stored>())?;
    let remove = if within { remove_within } else { remove_ranges };
    let removed = context.write(name, |key, write| remove(key, write, &ranges, write.now()))?;
    context.reply_integer(removed);
    Ok(())
}

pub fn upkeep(key: &mut KeyMut, write: &Write) -> Result<Change> {
    tidy(key, write, write.now(), RECLAIMED_PER_UPKEEP)
}

/// Also says how many of the ranges were there and unexpired.
pub fn remove_ranges(
    key: &mut KeyMut,
    write: &Write,
    ranges: &[Range],
    now: u64,
) -> Result<(Change, u64)> {
    let Some(table) = table_mut(key)? else {
        return Ok((Change::none(), 0));
    };
    let (mut removed, mut live) = (Vec::new(), 0);
    for &range in ranges {
        if let Some(was_live) = table.remove(range, now) {
            removed.push(range);
            live += u64::from(was_live);
        }
    }
    let change = replicate_removal(write, DELETED, &removed);
    Ok((
        change.and(tidy(key, write, now, RECLAIMED_PER_WRITE)?),
        live,
    ))
}

/// Expired ranges go too, so the clock has no say, and replicas get the command as it came.
fn remove_within(
    key: &mut KeyMut,
    write: &Write,
    outer: &[Range],
    now: u64,
) -> Result<(Change, u64)> {
    let Some(table) = table_mut(key)? else {
        return Ok((Change::none(), 0));
    };
    if table.lies_within(outer) {
        let live = table.counts(now).live();
        key.remove();
        return Ok((write.change(DELETED, Replay::Verbatim), live));
    }
    let removed = outer.iter().map(|&outer| table.remove_within(outer, now));
    let (stored, live) = removed.fold((0, 0), |sum, next| (sum.0 + next.0, sum.1 + next.1));
    let change = (stored > 0).then(|| write.change(DELETED, Replay::Verbatim));
    let tidied = tidy(key, write, now, RECLAIMED_PER_WRITE)?;
    Ok((change.unwrap_or_default().and(tidied), live))
}

/// Reclaims up to `most` ranges, and removes the key if no unexpired one is left.
fn tidy(key: &mut KeyMut, write: &Write, now: u64, most: usize) -> Result<Change> {
    let table = table_mut(key)?.ok_or("ERR no such key")?;
    let mut change = reclaim(write, table, now, most);
    // Only where ranges may be reclaimed can the clock say that none is left.
    let counts = may_reclaim(write, table, now).then(|| table.counts(now));
    let backlog = counts.filter(|counts| counts.live() == 0);
    if let Some(counts) = backlog {
        EXPIRED.add(counts.expired);
        let everything = [Part::Items(&[b"WITHIN", b"0.0.0.0/0", b"::/0"])];
        change = change.and(write.change(RECLAIMED, Replay::Command(c"IPRANGE.DEL", &everything)));
    }
    if backlog.is_some() || table.is_empty() {
        key.remove();
    }
    Ok(change)
}

pub fn reclaim(write: &Write, table: &mut Table, now: u64, most: usize) -> Change {
    if !may_reclaim(write, table, now) {
        return Change::none();
    }
    let reclaimed = table.reclaim(now, most);
    EXPIRED.add(reclaimed.len() as u64);
    replicate_removal(write, RECLAIMED, &reclaimed)
}

/// Only a primary reclaims, and never on a replayed write.
fn may_reclaim(write: &Write, table: &Table, now: u64) -> bool {
    table.has_expired(now) && !write.is_replayed() && !write.is_replica()
}

fn replicate_removal(write: &Write, event: &'static CStr, ranges: &[Range]) -> Change {
    if ranges.is_empty() {
        return Change::none();
    }
    let texts: Vec<_> = ranges.iter().map(|range| range.text()).collect();
    let items: Vec<_> = texts.iter().map(|text| text.as_bytes()).collect();
    write.change(
        event,
        Replay::Command(c"IPRANGE.DEL", &[Part::Items(&items)]),
    )
}
