//! Making a filter, by `CF.RESERVE` or by its first add.

use bloomrange_base::Result;
use bloomrange_host::{Args, Call, Change, Context, KeyMut, OwnedArgs, Part, Replay, Write};
use bloomrange_sketches::cuckoo::syntax::{self, Dialect, Options};
use bloomrange_sketches::cuckoo::{Filter, Spec};

use super::defaults;
use crate::filters::{self, LastCreation};

thread_local! {
    static LAST: LastCreation<Spec> = const { LastCreation::none() };
}

pub fn reserve(context: &mut Context, mut args: Args) -> Result {
    let ([name], defaults) = (args.required(), defaults::current());
    let options = match syntax::reserve(args.clone(), &defaults, Dialect::Strict) {
        Ok(options) if options.says_nested => options,
        _ if context.is_replayed() => syntax::reserve(args, &defaults, Dialect::RedisBloom)?,
        strict => strict?,
    };
    context.write(name, |key, write| match filters::open::<Filter>(key)? {
        Some(_) => Err("ERR item exists".into()),
        None => Ok((create(key, write, options.spec(&defaults))?, ())),
    })?;
    context.reply_ok();
    Ok(())
}

/// For an add. Our own creations are replayed as `CF.RESERVE`, so a replayed one came from RedisBloom.
pub fn spec_for(call: &Call, options: &Options) -> Spec {
    let mut defaults = defaults::current();
    defaults.is_classic = defaults.is_classic || call.is_replayed();
    options.spec(&defaults)
}

pub fn create(key: &mut KeyMut, write: &Write, spec: Spec) -> Result<Change> {
    let filter = Filter::new(spec, &write.limit::<Filter>())
        .map_err(|cause| format!("ERR Insufficient memory to create filter: {cause}"))?;
    key.set(filter);
    let replay = |args: &OwnedArgs| {
        write.change(
            c"cf.reserve",
            Replay::Command(c"CF.RESERVE", &[Part::Args(args)]),
        )
    };
    Ok(LAST.with(|last| last.with_args(spec, syntax::spell_out, replay)))
}
