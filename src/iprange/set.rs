//! `SET`.
//!
//! The clock is consulted only for clients, and replicas get the outcome. So a replayed write
//! leaves the same table whatever the time is where it is replayed.

use bloomrange_base::{Error, Result};
use bloomrange_host::{Arg, Args, Change, Context, KeyMut, Part, Replay, Write};
use bloomrange_iptable::syntax::Set;
use bloomrange_iptable::{Field, Stored, Table, check_record};

use super::open::{table, table_mut};
use super::remove::{RECLAIMED_PER_WRITE, reclaim, remove_ranges};

pub fn set(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    let (range, now) = (&args.rest()[..1], context.now());
    let mut set = Set::parse(args, now, &context.limit::<Stored>())?;
    let fields = set.fields();
    let reply = context.write(name, |key, write| {
        let check = || check_record(&fields, &write.limit::<Stored>()).map_err(Error::because);
        if set.is_conditional() {
            let old = table(key)?.and_then(|table| table.stored(set.range));
            if !set.meet(old.filter(|old| old.is_live(now)), &fields) {
                return check().map(|()| (Change::none(), false));
            }
        }
        // As with EXPIREAT, a time in the past deletes.
        if set.expires_at.is_some_and(|time| time <= now) && !write.is_replayed() {
            check()?;
            let (change, removed) = remove_ranges(key, write, &[set.range], now)?;
            return Ok((change, (removed > 0) == set.reports_change));
        }
        let (change, is_new) = store(key, write, (&set, range), &fields, now)?;
        Ok((change, is_new || set.reports_change))
    })?;
    context.reply_integer(reply.into());
    Ok(())
}

/// `range` is the range as it was written. Also says whether it is new.
#[inline(always)]
fn store(
    key: &mut KeyMut,
    write: &Write,
    (set, range): (&Set<Arg>, &[Arg]),
    fields: &[Field<'_>],
    now: u64,
) -> Result<(Change, bool)> {
    let store_in = |table: &mut Table| {
        let stored = table.set(
            set.range,
            set.expires_at,
            fields,
            now,
            &write.limit::<Stored>(),
        );
        let is_new = stored.map_err(Error::because)?;
        let mut change = if set.is_conditional() || set.is_relative {
            replicate_outcome(write, set, range)
        } else {
            write.change(c"iprange.set", Replay::Verbatim)
        };
        if table.has_expired(now) {
            change = change.and(reclaim(write, table, now, RECLAIMED_PER_WRITE));
        }
        Ok((change, is_new))
    };
    if let Some(table) = table_mut(key)? {
        return store_in(table);
    }
    let mut table = Table::default();
    store_in(&mut table).inspect(|_| key.set(Stored::from(table)))
}

fn replicate_outcome(write: &Write, set: &Set<Arg>, range: &[Arg]) -> Change {
    let (range, fields) = (Part::Args(range), Part::Args(set.fields_clause));
    let outcome: &[Part<'_>] = match set.expires_at {
        Some(time) => &[range, Part::Bytes(b"PXAT"), Part::Integer(time), fields],
        None => &[range, fields],
    };
    write.change(c"iprange.set", Replay::Command(c"IPRANGE.SET", outcome))
}
