//! The commands that ask about items. A missing key holds none.

use bloomrange_base::Result;
use bloomrange_host::{Arg, Args, Context};
use bloomrange_sketches::cuckoo::Filter;

use super::hints;
use crate::filters::{self, with_answers};

pub fn exists(context: &mut Context, mut args: Args) -> Result {
    let ([name], mut found) = (args.required(), [false]);
    look_up(context, name, args.rest(), &mut found)?;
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

#[inline]
fn look_up(context: &Context, name: &Arg, items: &[Arg], found: &mut [bool]) -> Result {
    let leave_hint = hints::prefetch(name, items);
    if let Some(filter) = filters::open::<Filter>(&context.read(name))? {
        leave_hint(filter);
        filter.contains(items, found);
    }
    Ok(())
}

pub fn count(context: &mut Context, mut args: Args) -> Result {
    let ([name], items) = (args.required(), args.rest());
    let leave_hint = hints::prefetch(name, items);
    let key = context.read(name);
    let filter = filters::open::<Filter>(&key)?.inspect(|filter| leave_hint(filter));
    context.reply_integer(filter.map_or(0, |filter| filter.count(items[0].bytes())));
    Ok(())
}
