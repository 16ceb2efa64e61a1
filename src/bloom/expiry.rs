//! Freeing the slices that a window has forgotten: by upkeep, before an add, and by `BF.TURN`.

use bloomrange_base::Result;
use bloomrange_bloom::{Filter, syntax};
use bloomrange_host::{Args, Change, Context, KeyMut, Part, Replay, Write, discard};

use super::open;

/// Replicas get the time, since their own clocks must not decide.
#[inline]
pub fn turn_to(now: u64, filter: &mut Filter, write: &Write) -> Change {
    let Some(forgotten) = filter.turn(now) else {
        return Change::none();
    };
    let bytes = forgotten.memory();
    discard(forgotten, bytes);
    write.change(
        c"bf.expired",
        Replay::Command(c"BF.TURN", &[Part::Integer(now)]),
    )
}

pub fn upkeep(key: &mut KeyMut, write: &Write) -> Result<Change> {
    Ok(turn_to(write.now(), open::existing_filter_mut(key)?, write))
}

/// A client's time gives way to the server's, so that no client can make a window forget early.
pub fn turn(context: &mut Context, mut args: Args) -> Result {
    let [name, time] = args.required();
    let time = syntax::time(time)?;
    let now = if context.is_replayed() {
        time
    } else {
        context.now()
    };
    context.write(name, |key, write| {
        Ok((turn_to(now, open::existing_filter_mut(key)?, write), ()))
    })?;
    context.reply_ok();
    Ok(())
}
