//! A filter in pieces: `BF.SCANDUMP` and `BF.LOADCHUNK`.

use bloomrange_bloom::{Filter, Progress, Upload};

use super::open;
use crate::args::Word;
use crate::error::{Error, Result};
use crate::host::{Arg, Context, Replay, WritableKey};

pub fn scandump(context: &Context, args: &[Arg]) -> Result {
    let [name, cursor] = args else {
        return Err(Error::Arity);
    };
    let key = context.read(name);
    let filter = open::existing_filter(&key)?;
    let cursor = cursor.integer().ok_or("Second argument must be numeric")?;
    let chunk = filter.dump(cursor.cast_unsigned())?;
    context.reply_array(2);
    context.reply_integer(chunk.as_ref().map_or(0, |chunk| chunk.cursor));
    context.reply_bytes(chunk.as_ref().map_or(&[], |chunk| &chunk.data));
    Ok(())
}

pub fn loadchunk(context: &Context, args: &[Arg]) -> Result {
    let [name, cursor, data] = args else {
        return Err(Error::Arity);
    };
    let cursor = cursor
        .integer()
        .ok_or("ERR Second argument must be numeric")?
        .cast_unsigned();
    take_chunk(context, context.write(name), cursor, data.bytes())?;
    context.announce(name, c"bf.loadchunk", Replay::Verbatim);
    context.reply_ok();
    Ok(())
}

fn take_chunk(context: &Context, mut key: WritableKey, cursor: u64, data: &[u8]) -> Result {
    if let Ok(Some(mut filter)) = key.get_mut::<Filter>() {
        return match context.is_replayed() {
            true => Ok(filter.patch_classic(cursor, data)?),
            false => Err("ERR received bad data: the key already holds a whole filter".into()),
        };
    }
    let new_value = match key.get_mut::<Upload>()? {
        Some(_) if Upload::is_header(cursor, data) => {
            return Err("ERR the key holds an unfinished load: DEL it to start again".into());
        }
        Some(mut upload) => upload.push(cursor, data)?.map(Progress::Whole),
        None if Upload::is_header(cursor, data) => Some(Upload::begin(cursor, data, context)?),
        None => return Err(open::NOT_FOUND.into()),
    };
    match new_value {
        Some(Progress::Whole(filter)) => key.set(filter),
        Some(Progress::Partial(upload)) => key.set(upload),
        None => {}
    }
    Ok(())
}
