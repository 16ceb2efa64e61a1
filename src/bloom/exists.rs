//! The commands that ask about items.

use std::slice;

use bloomrange_base::Result;
use bloomrange_bloom::Filter;
use bloomrange_host::{Arg, Args, Context};

use super::{hints, open};
use crate::filters::with_answers;

pub fn exists(context: &mut Context, mut args: Args) -> Result {
    let [name, item] = args.required();
    let mut found = [false];
    look_up(context, name, slice::from_ref(item), &mut found)?;
    context.reply_bool(found[0]);
    Ok(())
}

pub fn mexists(context: &mut Context, mut args: Args) -> Result {
    let ([name], items) = (args.required(), args.rest());
    with_answers(items.len(), false, |found| {
        look_up(context, name, items, found)?;
        context.reply_array(found.len());
        found.iter().for_each(|&found| context.reply_bool(found));
        Ok(())
    })
}

/// Leaves `found` as it is if there is no such filter.
#[inline]
fn look_up(context: &Context, name: &Arg, items: &[Arg], found: &mut [bool]) -> Result {
    let leave_hint = hints::prefetch(name, items);
    if let Some(filter) = open::filter(&context.read(name))? {
        leave_hint(filter);
        filter.contains(items, open::now_for(context, filter), found);
    }
    Ok(())
}

pub fn exists_in(context: &mut Context, mut args: Args) -> Result {
    let ([item], names) = (args.required(), args.rest());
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
