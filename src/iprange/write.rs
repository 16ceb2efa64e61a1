//! Changing a table: `SET` and `DEL`.
//!
//! The clock is consulted only for clients, and replicas get the outcome. So a replayed write
//! leaves the same table whatever the time is where it is replayed.

use std::ffi::CStr;

use bloomrange_base::Result;
use bloomrange_host::{Args, Change, Context, Counter, KeyMut, Part, Replay, Write};
use bloomrange_iptable::{Limits, Range, Table};

use super::syntax::{self, Set};
use super::value::{Ranges, refusal, table, within_limits};

/// A write adds at most one range, so this drains any backlog, for some microseconds a write.
const RECLAIMED_PER_WRITE: usize = 16;
/// A fraction of a millisecond's work.
const RECLAIMED_PER_UPKEEP: usize = 256;

pub static EXPIRED: Counter = Counter::named("ranges_expired");

pub fn set(context: &mut Context, mut args: Args) -> Result {
    let ([name], args) = (args.required(), args.rest());
    let now = context.now();
    let set = Set::parse(args, now)?;
    let fields = set.fields();
    let conditional = set.only_if_new || set.only_if_later;
    let is_new = context.write(name, |key, write| {
        if let Some(table) = table(key)?.filter(|_| conditional)
            && let Some(old) = table.stored(set.range).filter(|old| old.is_live(now))
            && (set.only_if_new
                || set.expires_at.unwrap_or(u64::MAX) <= old.expires_at.unwrap_or(u64::MAX))
        {
            Limits::CLIENT.check_record(&fields).map_err(refusal)?;
            return Ok((Change::none(), false));
        }
        if set.expires_at.is_some_and(|time| time <= now) && !write.is_replayed() {
            // As with EXPIREAT, a time in the past deletes.
            Limits::CLIENT.check_record(&fields).map_err(refusal)?;
            let (change, removed) = remove(key, write, &[set.range], now)?;
            return Ok((change, removed == 0));
        }

        let store = |table: &mut Table| {
            let is_new = within_limits(write, |limits| {
                table.set(set.range, set.expires_at, &fields, now, limits)
            })?;
            let (range, fields) = (Part::Args(&args[..1]), Part::Args(set.fields_clause));
            let outcome: &[Part<'_>] = match set.expires_at {
                Some(time) => &[range, Part::Bytes(b"PXAT"), Part::Integer(time), fields],
                None => &[range, fields],
            };
            let replay = if conditional || set.relative {
                Replay::Command(c"IPRANGE.SET", outcome)
            } else {
                Replay::Verbatim
            };
            let change = write.change(c"iprange.set", replay);
            Ok((
                change.and(reclaim(write, table, now, RECLAIMED_PER_WRITE)),
                is_new,
            ))
        };
        if let Some(ranges) = key.get_mut::<Ranges>()? {
            return store(ranges.table_mut()?);
        }
        let mut table = Table::default();
        store(&mut table).inspect(|_| key.set(Ranges(table.into())))
    })?;
    context.reply_integer(is_new.into());
    Ok(())
}

pub fn del(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    let ranges = args.map(syntax::range).collect::<Result<Vec<_>>>()?;
    let removed = context.write(name, |key, write| remove(key, write, &ranges, write.now()))?;
    context.reply_integer(removed);
    Ok(())
}

/// Also says how many of the ranges were there and unexpired.
fn remove(key: &mut KeyMut, write: &Write, ranges: &[Range], now: u64) -> Result<(Change, u64)> {
    let Some(value) = key.get_mut::<Ranges>()? else {
        return Ok((Change::none(), 0));
    };
    let table = value.table_mut()?;
    let (mut removed, mut live) = (Vec::new(), 0);
    for &range in ranges {
        if let Some(was_live) = table.remove(range, now) {
            removed.push(range);
            live += u64::from(was_live);
        }
    }
    let change = removal(write, c"iprange.del", &removed);
    // Only where ranges are being reclaimed may the clock say that none is left.
    let most = if table.counts(now).live() == 0 {
        usize::MAX
    } else {
        RECLAIMED_PER_WRITE
    };
    let change = change.and(reclaim(write, table, now, most));
    if table.is_empty() {
        key.remove();
    }
    Ok((change, live))
}

pub fn upkeep(key: &mut KeyMut, write: &Write) -> Result<Change> {
    let table = key
        .get_mut::<Ranges>()?
        .ok_or("ERR no such key")?
        .table_mut()?;
    let change = reclaim(write, table, write.now(), RECLAIMED_PER_UPKEEP);
    if table.is_empty() {
        key.remove();
    }
    Ok(change)
}

/// Only a primary reclaims, and never on a replayed write.
fn reclaim(write: &Write, table: &mut Table, now: u64, most: usize) -> Change {
    if !table.has_expired(now) || write.is_replayed() || write.is_replica() {
        return Change::none();
    }
    let reclaimed = Vec::from_iter(std::iter::from_fn(|| table.reclaim(now)).take(most));
    EXPIRED.add(reclaimed.len() as u64);
    removal(write, c"iprange.expired", &reclaimed)
}

fn removal(write: &Write, event: &'static CStr, ranges: &[Range]) -> Change {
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
