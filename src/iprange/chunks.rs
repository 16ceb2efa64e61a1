//! Moving a table in bounded pieces: `SCANDUMP` and `LOADCHUNK`.

use std::sync::{Mutex, PoisonError};

use bloomrange_iptable::{Bookmarks, Stored};

use super::syntax::chunk_cursor;
use super::value::{Ranges, refusal, table, within_limits};
use crate::error::{Error, Result};
use crate::host::{Arg, Context, Replay};

static BOOKMARKS: Mutex<Bookmarks> = Mutex::new(Bookmarks::new());

pub fn scandump(context: &Context, args: &[Arg]) -> Result {
    let [name, cursor] = args else {
        return Err(Error::Arity);
    };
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

pub fn loadchunk(context: &Context, args: &[Arg]) -> Result {
    let [name, cursor, data] = args else {
        return Err(Error::Arity);
    };
    let (cursor, data) = (Some(chunk_cursor(cursor)?), data.bytes());
    let mut key = context.write(name);
    let continued = key.get_mut::<Ranges>()?.map(|mut ranges| {
        within_limits(context, |limits| ranges.0.load_chunk(cursor, data, limits))
    });
    continued.unwrap_or_else(|| {
        within_limits(context, |limits| {
            Stored::from_first_chunk(cursor, data, limits)
        })
        .map(|stored| key.set(Ranges(stored)))
    })?;
    drop(key);
    context.announce(name, c"iprange.loadchunk", Replay::Verbatim);
    context.reply_ok();
    Ok(())
}
