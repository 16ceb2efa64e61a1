//! Moving a table in bounded pieces: `SCANDUMP` and `LOADCHUNK`.

use std::sync::{Mutex, PoisonError};

use bloomrange_base::Result;
use bloomrange_host::{Args, Context, Replay};
use bloomrange_iptable::{Bookmarks, Stored};

use super::syntax::chunk_cursor;
use super::value::{Ranges, refusal, table, within_limits};

static BOOKMARKS: Mutex<Bookmarks> = Mutex::new(Bookmarks::new());

pub fn scandump(context: &mut Context, mut args: Args) -> Result {
    let [name, cursor] = args.required();
    let cursor = chunk_cursor(cursor)?;
    let key = context.read(name);
    let table = table(&key)?.ok_or("ERR no such key")?;
    let mut bookmarks = BOOKMARKS.lock().unwrap_or_else(PoisonError::into_inner);
    let chunk = bookmarks.dump(table, cursor).map_err(refusal)?;
    let (cursor, data) = chunk
        .map(|chunk| (chunk.cursor, chunk.data))
        .unwrap_or_default();
    context.reply_array(2);
    context.reply_integer(cursor.cast_unsigned());
    context.reply_bytes(&data);
    Ok(())
}

pub fn loadchunk(context: &mut Context, mut args: Args) -> Result {
    let [name, cursor, data] = args.required();
    let (cursor, data) = (Some(chunk_cursor(cursor)?), data.bytes());
    context.write(name, |key, write| {
        if let Some(ranges) = key.get_mut::<Ranges>()? {
            within_limits(write, |limits| ranges.0.load_chunk(cursor, data, limits))?;
        } else {
            let first = |limits: &_| Stored::from_first_chunk(cursor, data, limits);
            key.set(Ranges(within_limits(write, first)?));
        }
        Ok((write.change(c"iprange.loadchunk", Replay::Verbatim), ()))
    })?;
    context.reply_ok();
    Ok(())
}
