//! A filter in pieces: `BF.SCANDUMP` and `BF.LOADCHUNK`.

use bloomrange_base::{Result, Word};
use bloomrange_bloom::Filter;
use bloomrange_host::{Args, Call, Context, KeyMut, Replay};

use super::open;
use crate::filters;

pub fn scandump(context: &mut Context, mut args: Args) -> Result {
    let [name, cursor] = args.required();
    let key = context.read(name);
    let filter = open::existing_filter(&key)?;
    let cursor = cursor.integer().ok_or("Second argument must be numeric")?;
    context.reply_chunk(&filter.dump(cursor.cast_unsigned())?.unwrap_or_default());
    Ok(())
}

pub fn loadchunk(context: &mut Context, mut args: Args) -> Result {
    let [name, cursor, data] = args.required();
    let cursor = cursor
        .integer()
        .ok_or("ERR Second argument must be numeric")?;
    context.write(name, |key, write| {
        take_chunk(key, write, cursor.cast_unsigned(), data.bytes())?;
        Ok((write.change(c"bf.loadchunk", Replay::Verbatim), ()))
    })?;
    context.reply_ok();
    Ok(())
}

fn take_chunk(key: &mut KeyMut, call: &Call, cursor: u64, data: &[u8]) -> Result {
    if let Ok(Some(filter)) = key.get_mut::<Filter>() {
        return match call.is_replayed() {
            true => Ok(filter.patch_classic(cursor, data)?),
            false => Err("ERR received bad data: the key already holds a whole filter".into()),
        };
    }
    filters::take_chunk::<Filter>(key, call, cursor, data)
}
