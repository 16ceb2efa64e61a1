//! The commands that add items. These and `BF.BULKADD` all go through `add_to`.

use bloomrange_base::Result;
use bloomrange_bloom::syntax::{self, AddOptions, Dialect};
use bloomrange_bloom::{Added, Filter, Kind, Span, When};
use bloomrange_host::{Arg, Args, Call, Change, Context, Part, Replay, Write};

use super::create::{create, spec_for};
use super::expiry::turn_to;
use super::{counters, open, replay};
use crate::filters::with_answers;
use crate::lookup::prefetch;

pub fn add(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    let mut present = [false];
    match add_items(
        context,
        name,
        &AddOptions::default(),
        args.rest(),
        &mut present,
    )? {
        Some(Added {
            error: Some(error), ..
        }) => return Err(error.into()),
        _ => context.reply_bool(!present[0]),
    }
    Ok(())
}

pub fn madd(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    add_and_reply(context, name, &AddOptions::default(), args.rest())
}

pub fn insert(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    // We never replay `EX`, but to RedisBloom it is short for `EXPANSION`.
    let (options, items) = match syntax::insert(args.clone(), Dialect::Strict) {
        Ok(strict) if strict.0.create.ttl_seconds.is_none() => strict,
        _ if context.is_replayed() => syntax::insert(args, Dialect::RedisBloom)?,
        strict => strict?,
    };
    add_and_reply(context, name, &options, items)
}

fn add_and_reply(context: &mut Context, name: &Arg, options: &AddOptions, items: &[Arg]) -> Result {
    with_answers(items.len(), false, |present| {
        let Some(added) = add_items(context, name, options, items, present)? else {
            context.reply_array(items.len());
            items.iter().for_each(|_| context.reply_nil());
            return Ok(());
        };
        context.reply_array(added.taken + usize::from(added.error.is_some()));
        present
            .iter()
            .take(added.taken)
            .for_each(|present| context.reply_bool(!present));
        if let Some(error) = added.error {
            context.reply_error(&format!("ERR {error}"));
        }
        Ok(())
    })
}

#[inline]
fn add_items(
    context: &mut Context,
    name: &Arg,
    options: &AddOptions,
    items: &[Arg],
    present: &mut [bool],
) -> Result<Option<Added>> {
    let leave_hint = prefetch::<Filter>(name, items);
    add_to(context, name, options, |filter, when, write| {
        leave_hint(filter);
        let added = filter.add(items, when, &write.limit::<Filter>(), present);
        if !added.changed {
            return (Change::none(), added);
        }
        let taken = Part::Args(&items[..added.taken]);
        let replay = if filter.span().is_some() {
            let (at, items) = (Part::Integer(when.at), Part::Bytes(b"ITEMS"));
            Replay::Command(c"BF.INSERT", &[Part::Bytes(b"AT"), at, items, taken])
        } else if added.error.is_some() || replay::is_only_ours(&options.create) {
            // A replica has no limit, so it would take the items that were refused.
            Replay::Command(c"BF.MADD", &[taken])
        } else {
            Replay::Verbatim
        };
        (write.change(c"bf.add", replay), added)
    })
}

/// Opens or creates the filter, and runs `add` on it. `None` if `AT` is already outside the window.
#[inline]
pub fn add_to(
    context: &mut Context,
    name: &Arg,
    options: &AddOptions,
    add: impl FnOnce(&mut Filter, When, &Write) -> (Change, Added),
) -> Result<Option<Added>> {
    context.write(name, |key, write| {
        let (mut change, when);
        let filter = if let Ok(Some(filter)) = key.get_mut::<Filter>() {
            options.create.check_window(filter.span())?;
            (change, when) = (
                Change::none(),
                resolve_time(write, filter.span(), options.at)?,
            );
            filter
        } else {
            if open::filter(key)?.is_none() && options.no_create {
                return Err(open::NOT_FOUND.into());
            }
            let spec = spec_for(write, &options.create);
            let span = if let Kind::Window(span) = spec.kind {
                Some(span)
            } else {
                None
            };
            when = resolve_time(write, span, options.at)?;
            change = create(key, write, spec, &options.create)?;
            open::existing_filter_mut(key)?
        };
        let Some(when) = when else {
            return Ok((change, None));
        };
        // A replayed add has only its own time, and its primary has sent any turn before it.
        if filter.span().is_some() && (options.at.is_none() || !write.is_replayed()) {
            change = change.and(turn_to(when.now, filter, write));
        }
        let (addition, added) = add(filter, when, write);
        counters::count(&added);
        Ok((change.and(addition), Some(added)))
    })
}

/// `None` if the time is already outside the window.
#[inline]
fn resolve_time(call: &Call, span: Option<Span>, at: Option<u64>) -> Result<Option<When>> {
    let Some(span) = span else {
        return at.map_or(Ok(Some(When { at: 0, now: 0 })), |_| {
            Err("ERR AT needs a filter with a window".into())
        });
    };
    let now = call.now();
    match at {
        None => Ok(Some(When { at: now, now })),
        Some(at) if call.is_replayed() => Ok(Some(When { at, now: at })),
        Some(at) if at > now + span.milliseconds() / u64::from(span.slices) => Err(format!(
            "ERR AT is more than a slice ahead of the server's clock, which reads {now}"
        )
        .into()),
        Some(at) => Ok((at + span.milliseconds() >= now).then_some(When {
            at: at.min(now),
            now,
        })),
    }
}
