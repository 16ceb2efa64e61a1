//! Moving a table in bounded pieces: `SCANDUMP` and `LOADCHUNK`.

use std::sync::{Mutex, PoisonError};

use bloomrange_base::{Error, Result};
use bloomrange_host::{Args, Context, Replay};
use bloomrange_iptable::syntax::chunk_cursor;
use bloomrange_iptable::{Bookmarks, Stored};

use super::open::table;

static BOOKMARKS: Mutex<Bookmarks> = Mutex::new(Bookmarks::new());

pub fn scandump(context: &mut Context, mut args: Args) -> Result {
    let [name, cursor] = args.required();
    let cursor = chunk_cursor(cursor)?;
    let key = context.read(name);
    let table = table(&key)?.ok_or("ERR no such key")?;
    let mut bookmarks = BOOKMARKS.lock().unwrap_or_else(PoisonError::into_inner);
    let chunk = bookmarks.dump(table, cursor).map_err(Error::because)?;
    context.reply_chunk(&chunk.unwrap_or_default());
    Ok(())
}

pub fn loadchunk(context: &mut Context, mut args: Args) -> Result {
    let [name, cursor, data] = args.required();
    let (cursor, data) = (Some(chunk_cursor(cursor)?), data.bytes());
    context.write(name, |key, write| {
        let limit = write.limit::<Stored>();
        match key.get_mut::<Stored>()? {
            Some(stored) => stored.load_chunk(cursor, data, &limit),
            None => Stored::from_first_chunk(cursor, data, &limit).map(|stored| key.set(stored)),
        }
        .map_err(Error::because)?;
        Ok((write.change(c"iprange.loadchunk", Replay::Verbatim), ()))
    })?;
    context.reply_ok();
    Ok(())
}
