//! The four commands that add items.

use std::ffi::CStr;

use bloomrange_base::Result;
use bloomrange_host::{Arg, Args, Change, Context, Part, Replay, Write};
use bloomrange_sketches::cuckoo::syntax::{self, Dialect, Options};
use bloomrange_sketches::cuckoo::{Adding, Filter, Outcome, Refusal};

use super::create::{create, spec_for};
use super::defaults;
use crate::filters::{self, with_answers};
use crate::lookup::prefetch;

pub fn add<const ONLY_NEW: bool>(context: &mut Context, mut args: Args) -> Result {
    let ([name], mut outcome) = (args.required(), [Outcome::Refused]);
    let options = Options::default();
    match add_items(context, name, &options, ONLY_NEW, args.rest(), &mut outcome)? {
        Some(refusal) => return Err(refusal.to_string().into()),
        None => context.reply_bool(outcome == [Outcome::Added]),
    }
    Ok(())
}

pub fn insert<const ONLY_NEW: bool>(context: &mut Context, mut args: Args) -> Result {
    let ([name], defaults) = (args.required(), defaults::current());
    let (options, items) = match syntax::insert(args.clone(), &defaults, Dialect::Strict) {
        Err(_) if context.is_replayed() => syntax::insert(args, &defaults, Dialect::RedisBloom)?,
        strict => strict?,
    };
    with_answers(items.len(), Outcome::Refused, |outcomes| {
        // Only a filter that was made not to grow says "no room" in a way that is easy to overlook.
        let error = add_items(context, name, &options, ONLY_NEW, items, outcomes)?
            .filter(|refusal| *refusal != Refusal::Full)
            .map(|refusal| refusal.to_string());
        let are_all_refused = || outcomes.iter().all(|&outcome| outcome == Outcome::Refused);
        if let Some(error) = error.as_ref().filter(|_| are_all_refused()) {
            return Err(error.clone().into());
        }
        let mut speaks_resp3 = None;
        context.reply_array(outcomes.len());
        for outcome in outcomes {
            match (outcome, &error) {
                (Outcome::Added, _) if !ONLY_NEW => context.reply_bool(true),
                (Outcome::Added, _) => context.reply_signed(1),
                (Outcome::Present, _) => context.reply_signed(0),
                (Outcome::Refused, Some(error)) => context.reply_error(error),
                _ if !ONLY_NEW && *speaks_resp3.get_or_insert_with(|| context.speaks_resp3()) => {
                    context.reply_bool(false);
                }
                _ => context.reply_signed(-1),
            }
        }
        Ok(())
    })
}

/// Opens or creates the filter, and adds to it. Returns why the first refused item was.
#[inline]
fn add_items(
    context: &mut Context,
    name: &Arg,
    options: &Options,
    only_new: bool,
    items: &[Arg],
    outcomes: &mut [Outcome],
) -> Result<Option<Refusal>> {
    let leave_hint = prefetch::<Filter>(name, items);
    context.write(name, |key, write| {
        let mut creation = None;
        let filter = if let Ok(Some(filter)) = key.get_mut::<Filter>() {
            filter
        } else {
            if filters::open::<Filter>(key)?.is_none() && options.no_create {
                return Err(filters::NOT_FOUND.into());
            }
            creation = Some(create(key, write, spec_for(write, options))?);
            key.get_mut()?.ok_or(filters::NOT_FOUND)?
        };
        leave_hint(filter);
        let rules = Adding {
            only_new,
            max_tables: defaults::max_tables(),
        };
        let refusal = filter.add(items, rules, &write.limit::<Filter>(), outcomes);
        let is_plain = *options == Options::default() && refusal.is_none();
        let addition = match outcomes.contains(&Outcome::Added) {
            true => replay(write, is_plain, items, outcomes),
            false => Change::none(),
        };
        match creation {
            Some(creation) => Ok((creation.and(addition), refusal)),
            None => Ok((addition, refusal)),
        }
    })
}

/// Options have done their work by now. And a replica has no limits, so it gets no refused item.
#[inline]
fn replay(write: &Write, is_plain: bool, items: &[Arg], outcomes: &[Outcome]) -> Change {
    const EVENT: &CStr = c"cf.add";
    if is_plain {
        return write.change(EVENT, Replay::Verbatim);
    }
    let (mut parts, mut rest) = (vec![Part::Bytes(b"ITEMS")], items);
    for run in outcomes.chunk_by(Outcome::eq) {
        let items = rest.split_off(..run.len());
        parts.extend(items.filter(|_| run[0] == Outcome::Added).map(Part::Args));
    }
    write.change(EVENT, Replay::Command(c"CF.INSERT", &parts))
}
