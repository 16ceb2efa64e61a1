//! `BF.CLEAR`.

use bloomrange_base::{Result, Value};
use bloomrange_host::{Args, Context, discard};

use super::{open, replay};

pub fn clear(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    context.write(name, |key, write| {
        let expiry = key.expiry();
        let filter = open::existing_filter_mut(key)?;
        let old = std::mem::replace(filter, filter.emptied()?);
        let bytes = old.memory();
        discard(old, bytes);
        let chunks = filter.empty_chunks();
        Ok((
            replay::replacement(write, c"bf.clear", filter, chunks, expiry),
            (),
        ))
    })?;
    context.reply_ok();
    Ok(())
}
