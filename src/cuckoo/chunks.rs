//! A filter in pieces: `CF.SCANDUMP` and `CF.LOADCHUNK`.

use bloomrange_base::upload::Chunked;
use bloomrange_base::{Result, Word};
use bloomrange_host::{Args, Context, Replay};
use bloomrange_sketches::cuckoo::{ChunkError, Filter};

use crate::filters;

const INVALID_POSITION: &str = "Invalid position";

pub fn scandump(context: &mut Context, mut args: Args) -> Result {
    let [name, cursor] = args.required();
    let cursor = cursor.within(0..=u64::MAX).ok_or(INVALID_POSITION)?;
    let key = context.read(name);
    if let Some(chunk) = filters::open_existing::<Filter>(&key)?.dump(cursor)? {
        context.reply_chunk(&chunk);
    } else {
        context.reply_array(2);
        context.reply_integer(0);
        context.reply_nil();
    }
    Ok(())
}

pub fn loadchunk(context: &mut Context, mut args: Args) -> Result {
    let [name, cursor, data] = args.required();
    let cursor = cursor.integer().filter(|&cursor| cursor != 0);
    let (cursor, data) = (
        cursor.ok_or(INVALID_POSITION)?.cast_unsigned(),
        data.bytes(),
    );
    context.write(name, |key, write| {
        match key.get_mut::<Filter>() {
            Ok(Some(_)) if Filter::is_header(cursor, data) => return Err("ERR item exists".into()),
            Ok(Some(filter)) if write.is_replayed() => filter.patch_classic(cursor, data)?,
            Ok(Some(_)) => return Err(ChunkError::OutOfBounds.into()),
            _ => filters::take_chunk::<Filter>(key, write, cursor, data)?,
        }
        Ok((write.change(c"cf.loadchunk", Replay::Verbatim), ()))
    })?;
    context.reply_ok();
    Ok(())
}
