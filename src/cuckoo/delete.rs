//! The commands that give memory back: `CF.DEL` and `CF.COMPACT`.

use std::ffi::CStr;

use bloomrange_base::Result;
use bloomrange_host::{Arg, Args, Change, Context, Replay, discard};
use bloomrange_sketches::cuckoo::{Filter, Freed};

use crate::filters;
use crate::lookup::prefetch;

pub fn del(context: &mut Context, mut args: Args) -> Result {
    let ([name], items) = (args.required(), args.rest());
    let leave_hint = prefetch::<Filter>(name, items);
    let delete = |filter: &mut Filter| {
        leave_hint(filter);
        filter.delete(items[0].bytes())
    };
    let is_deleted = shrink(context, name, c"cf.del", delete)?.ok_or("Not found")?;
    context.reply_bool(is_deleted);
    Ok(())
}

pub fn compact(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    shrink(context, name, c"cf.compact", Filter::compact)?.ok_or("Cuckoo filter was not found")?;
    context.reply_ok();
    Ok(())
}

/// Whether the filter changed, or `None` if there is none.
#[inline]
fn shrink(
    context: &mut Context,
    name: &Arg,
    event: &'static CStr,
    work: impl FnOnce(&mut Filter) -> Option<Freed>,
) -> Result<Option<bool>> {
    context.write(name, |key, write| {
        let Ok(Some(filter)) = key.get_mut::<Filter>() else {
            return filters::open::<Filter>(key).map(|_| (Change::none(), None));
        };
        let Some(freed) = work(filter) else {
            return Ok((Change::none(), Some(false)));
        };
        let bytes = freed.iter().map(|array| array.len() as u64).sum();
        discard(freed, bytes);
        Ok((write.change(event, Replay::Verbatim), Some(true)))
    })
}
