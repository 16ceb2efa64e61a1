//! Changing a table: `SET` and `DEL`.
//!
//! The clock is consulted only for clients, and replicas get the outcome. So a replayed write
//! leaves the same table whatever the time is where it is replayed.

use std::ffi::CStr;

use bloomrange_iptable::{Limits, Range, Table};

use super::syntax::{self, Set};
use super::value::{Ranges, refusal, table, within_limits};
use crate::error::{Error, Result};
use crate::host::{Arg, Context, Part, Replay};

/// A write adds at most one range, so this drains any backlog, for some microseconds a write.
const RECLAIMED_PER_WRITE: usize = 16;

pub fn set(context: &Context, args: &[Arg]) -> Result {
    let (name, args) = args.split_first().ok_or(Error::Arity)?;
    let now = context.now();
    let set = Set::parse(args, now)?;
    let fields = set.fields();
    let conditional = set.only_if_new || set.only_if_later;
    let mut key = context.write(name);

    if let Some(table) = table(&key)?.filter(|_| conditional)
        && let Some(old) = table.stored(set.range).filter(|old| old.is_live(now))
        && (set.only_if_new
            || set.expires_at.unwrap_or(u64::MAX) <= old.expires_at.unwrap_or(u64::MAX))
    {
        Limits::CLIENT.check_record(&fields).map_err(refusal)?;
        context.reply_integer(0);
        return Ok(());
    }
    if set.expires_at.is_some_and(|time| time <= now) && !context.is_replayed() {
        // As with EXPIREAT, a time in the past deletes.
        Limits::CLIENT.check_record(&fields).map_err(refusal)?;
        drop(key);
        let removed = remove(context, name, &[set.range], now)?;
        context.reply_integer((removed == 0).into());
        return Ok(());
    }

    let store = |table: &mut Table| {
        let new = within_limits(context, |limits| {
            table.set(set.range, set.expires_at, &fields, now, limits)
        })?;
        Ok::<_, Error>((new, reclaim(context, table, now)))
    };
    let stored = key
        .get_mut::<Ranges>()?
        .map(|mut ranges| store(ranges.table_mut()?));
    let (new, reclaimed) = stored.unwrap_or_else(|| {
        let mut table = Table::default();
        store(&mut table).inspect(|_| key.set(Ranges(table.into())))
    })?;
    drop(key);

    let range = Part::Args(args.get(..1).unwrap_or_default());
    let fields = Part::Args(set.fields_clause);
    let outcome: &[Part<'_>] = match set.expires_at {
        Some(time) => &[range, Part::Bytes(b"PXAT"), Part::Integer(time), fields],
        None => &[range, fields],
    };
    let replay = if conditional || set.relative {
        Replay::Command(c"IPRANGE.SET", outcome)
    } else {
        Replay::Verbatim
    };
    context.announce(name, c"iprange.set", replay);
    announce_removed(context, name, c"iprange.expired", &reclaimed);
    context.reply_integer(new.into());
    Ok(())
}

pub fn del(context: &Context, args: &[Arg]) -> Result {
    let [name, _, ..] = args else {
        return Err(Error::Arity);
    };
    let ranges = args
        .iter()
        .skip(1)
        .map(syntax::range)
        .collect::<Result<Vec<_>>>()?;
    context.reply_integer(remove(context, name, &ranges, context.now())?);
    Ok(())
}

/// Returns how many of the ranges were there and unexpired.
fn remove(context: &Context, name: &Arg, ranges: &[Range], now: u64) -> Result<u64> {
    let mut key = context.write(name);
    let Some(mut value) = key.get_mut::<Ranges>()? else {
        return Ok(0);
    };
    let table = value.table_mut()?;
    let (mut removed, mut live) = (Vec::new(), 0);
    for &range in ranges {
        if let Some(was_live) = table.remove(range, now) {
            removed.push(range);
            live += u64::from(was_live);
        }
    }
    let reclaimed = reclaim(context, table, now);
    // Only where ranges are being reclaimed may the clock say that none is left.
    let finished = table.is_empty() || (!reclaimed.is_empty() && table.counts(now).live() == 0);
    drop(value);
    if finished {
        key.unlink();
    }
    drop(key);

    if finished {
        let event = if removed.is_empty() {
            c"iprange.expired"
        } else {
            c"iprange.del"
        };
        context.announce(name, event, Replay::Command(c"UNLINK", &[]));
        context.announce_key_gone(name);
    } else {
        announce_removed(context, name, c"iprange.del", &removed);
        announce_removed(context, name, c"iprange.expired", &reclaimed);
    }
    Ok(live)
}

/// Only a primary reclaims, and only on a client's write.
fn reclaim(context: &Context, table: &mut Table, now: u64) -> Vec<Range> {
    if !table.has_expired(now) || context.is_replayed() || context.is_replica() {
        return Vec::new();
    }
    std::iter::from_fn(|| table.reclaim(now))
        .take(RECLAIMED_PER_WRITE)
        .collect()
}

fn announce_removed(context: &Context, name: &Arg, event: &'static CStr, ranges: &[Range]) {
    if !ranges.is_empty() {
        let texts: Vec<_> = ranges.iter().map(|range| range.text()).collect();
        let parts: Vec<_> = texts
            .iter()
            .map(|text| Part::Bytes(text.as_bytes()))
            .collect();
        context.announce(name, event, Replay::Command(c"IPRANGE.DEL", &parts));
    }
}
