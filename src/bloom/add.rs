//! The commands that add items. All of them go through `add_to`.

use std::ops::ControlFlow;

use bloomrange_bloom::{Added, Filter, Span, When};

use super::answers::{Bitmap, with_flags};
use super::create::{announce_creation, spec_for};
use super::hints::Slot;
use super::open;
use super::parse::{self, AddOptions, Dialect};
use super::payload::{BATCH, Payload};
use crate::args::Word;
use crate::error::{Error, Result};
use crate::host::{Arg, Context, Part, Replay};

/// What a command did, once its filter was open.
struct Outcome {
    added: Added,
    /// The time that replicas need, if the filter is a window.
    at: Option<u64>,
}

pub fn add(context: &Context, args: &[Arg]) -> Result {
    let [name, item] = args else {
        return Err(Error::Arity);
    };
    let mut present = [false];
    let items = std::slice::from_ref(item);
    match add_items(context, name, &AddOptions::default(), items, &mut present)? {
        Some(Added {
            error: Some(error), ..
        }) => return Err(error.into()),
        _ => context.reply_bool(!present[0]),
    }
    Ok(())
}

pub fn madd(context: &Context, args: &[Arg]) -> Result {
    let [name, items @ ..] = args else {
        return Err(Error::Arity);
    };
    if items.is_empty() {
        return Err(Error::Arity);
    }
    add_and_reply(context, name, &AddOptions::default(), items)
}

pub fn insert(context: &Context, args: &[Arg]) -> Result {
    let [name, args @ ..] = args else {
        return Err(Error::Arity);
    };
    let (options, items) = match parse::insert(args, Dialect::Strict) {
        Err(_) if context.is_replayed() => parse::insert(args, Dialect::RedisBloom)?,
        strict => strict?,
    };
    add_and_reply(context, name, &options, items)
}

fn add_and_reply(context: &Context, name: &Arg, options: &AddOptions, items: &[Arg]) -> Result {
    with_flags(items.len(), |present| {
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
    context: &Context,
    name: &Arg,
    options: &AddOptions,
    items: &[Arg],
    present: &mut [bool],
) -> Result<Option<Added>> {
    let slot = Slot::prefetch(name, items);
    let outcome = add_to(context, name, options, |filter, when| {
        slot.remember(filter);
        filter.add(items, when, context, present)
    })?;
    let Some(Outcome { added, at }) = outcome else {
        return Ok(None);
    };
    if added.changed {
        let taken = Part::Args(&items[..added.taken]);
        let announce = |replay| context.announce(name, c"bf.add", replay);
        match at {
            Some(at) => announce(Replay::Command(
                c"BF.INSERT",
                &[
                    Part::Bytes(b"AT"),
                    Part::Integer(at),
                    Part::Bytes(b"ITEMS"),
                    taken,
                ],
            )),
            // A replica has no limit, and would take the rest.
            None if added.error.is_some() => announce(Replay::Command(c"BF.MADD", &[taken])),
            None => announce(Replay::Verbatim),
        }
    }
    Ok(Some(added))
}

pub fn bulk_add(context: &Context, args: &[Arg]) -> Result {
    let (name, at, args) = match args {
        [name, keyword, time, rest @ ..] if keyword.is("AT") => {
            (name, Some(parse::time(time)?), rest)
        }
        [name, rest @ ..] => (name, None, rest),
        [] => return Err(Error::Arity),
    };
    let payload = Payload::parse(args)?;
    let mut answers = Bitmap::with_capacity(payload.items);
    let options = AddOptions {
        at,
        ..AddOptions::default()
    };
    let outcome = add_to(context, name, &options, |filter, when| {
        let (mut total, mut present) = (Added::default(), [false; BATCH]);
        payload.for_each_batch(|items| {
            let Added {
                taken,
                changed,
                error,
            } = filter.add(items, when, context, &mut present[..items.len()]);
            answers.push(&present[..taken], |present| !present);
            total = Added {
                taken: total.taken + taken,
                changed: total.changed || changed,
                error,
            };
            if total.error.is_some() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        total
    })?;
    let Some(Outcome { added, at }) = outcome else {
        context.reply_nil();
        return Ok(());
    };
    if added.changed {
        let mut parts = at.map_or(Vec::new(), |at| vec![Part::Bytes(b"AT"), Part::Integer(at)]);
        match (&added.error, args.split_last()) {
            (Some(_), Some((_, mode))) => {
                parts.extend([Part::Args(mode), Part::Bytes(payload.first(added.taken))])
            }
            _ => parts.push(Part::Args(args)),
        }
        context.announce(name, c"bf.add", Replay::Command(c"BF.BULKADD", &parts));
    }
    match added.error {
        Some(error) => return Err(format!("ERR {error} after {} items", added.taken).into()),
        None => context.reply_bytes(answers.bytes()),
    }
    Ok(())
}

/// Opens or creates the filter and runs `add` on it. `None` if `AT` is already outside the window.
#[inline]
fn add_to(
    context: &Context,
    name: &Arg,
    options: &AddOptions,
    add: impl FnOnce(&mut Filter, When) -> Added,
) -> Result<Option<Outcome>> {
    let add_at = |filter: &mut Filter, when: Option<When>| {
        let at = filter.span().and(when).map(|when| when.at);
        when.map(|when| Outcome {
            added: add(filter, when),
            at,
        })
    };
    let mut key = context.write(name);
    if let Ok(Some(mut filter)) = key.get_mut::<Filter>() {
        options.wishes.check_window(filter.span())?;
        let when = resolve_time(context, filter.span(), options.at)?;
        return Ok(add_at(&mut filter, when));
    }
    open::filter(&key)?;
    if options.no_create {
        return Err(open::NOT_FOUND.into());
    }
    let spec = spec_for(context, &options.wishes);
    let mut filter = Filter::new(spec, context)?;
    let when = resolve_time(context, filter.span(), options.at)?;
    let outcome = add_at(&mut filter, when);
    key.set(filter);
    drop(key);
    announce_creation(context, name, spec);
    Ok(outcome)
}

/// `None` if the time is already outside the window.
#[inline]
fn resolve_time(context: &Context, span: Option<Span>, at: Option<u64>) -> Result<Option<When>> {
    let Some(span) = span else {
        return at.map_or(Ok(Some(When { at: 0, now: 0 })), |_| {
            Err("ERR AT needs a filter with a window".into())
        });
    };
    let now = context.now();
    match at {
        None => Ok(Some(When { at: now, now })),
        Some(at) if context.is_replayed() => Ok(Some(When { at, now: at })),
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
