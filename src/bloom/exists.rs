//! The commands that ask about items.

use std::ops::ControlFlow;
use std::slice;

use bloomrange_bloom::Filter;

use super::answers::{Bitmap, with_flags};
use super::hints::Slot;
use super::open;
use super::payload::{BATCH, Payload};
use crate::error::{Error, Result};
use crate::host::{Arg, Context};

pub fn exists(context: &Context, args: &[Arg]) -> Result {
    let [name, item] = args else {
        return Err(Error::Arity);
    };
    let mut found = [false];
    look_up(context, name, slice::from_ref(item), &mut found)?;
    context.reply_bool(found[0]);
    Ok(())
}

pub fn mexists(context: &Context, args: &[Arg]) -> Result {
    let [name, items @ ..] = args else {
        return Err(Error::Arity);
    };
    if items.is_empty() {
        return Err(Error::Arity);
    }
    with_flags(items.len(), |found| {
        look_up(context, name, items, found)?;
        context.reply_array(found.len());
        found.iter().for_each(|&found| context.reply_bool(found));
        Ok(())
    })
}

/// Leaves `found` as it is if there is no such filter.
#[inline]
fn look_up(context: &Context, name: &Arg, items: &[Arg], found: &mut [bool]) -> Result {
    let slot = Slot::prefetch(name, items);
    if let Some(filter) = open::filter(&context.read(name))? {
        slot.remember(filter);
        filter.contains(items, open::now_for(context, filter), found);
    }
    Ok(())
}

pub fn bulk_exists(context: &Context, args: &[Arg]) -> Result {
    let [name, args @ ..] = args else {
        return Err(Error::Arity);
    };
    let payload = Payload::parse(args)?;
    let key = context.read(name);
    let filter = open::filter(&key)?.map(|filter| (filter, open::now_for(context, filter)));
    let (mut answers, mut found) = (Bitmap::with_capacity(payload.items), [false; BATCH]);
    payload.for_each_batch(|items| {
        let found = &mut found[..items.len()];
        if let Some((filter, now)) = filter {
            filter.contains(items, now, found);
        }
        answers.push(found, |found| found);
        ControlFlow::Continue(())
    });
    context.reply_bytes(answers.bytes());
    Ok(())
}

pub fn exists_in(context: &Context, args: &[Arg]) -> Result {
    let [item, names @ ..] = args else {
        return Err(Error::Arity);
    };
    if names.is_empty() {
        return Err(Error::Arity);
    }
    let now = context.now();
    // One key of another type refuses the whole command, so no answer is sent before all are known.
    let holds = |filter: &Filter| {
        let mut found = [false];
        filter.contains(slice::from_ref(item), now, &mut found);
        found[0]
    };
    let answer = |name| Ok(open::filter(&context.read(name))?.map(holds));
    let answers = names.iter().map(answer).collect::<Result<Vec<_>>>()?;
    context.reply_array(answers.len());
    for answer in answers {
        answer.map_or_else(|| context.reply_nil(), |found| context.reply_bool(found));
    }
    Ok(())
}
