//! Making a filter, by `CF.RESERVE` or by its first add.

use bloomrange_base::Result;
use bloomrange_host::{Args, Change, Context, KeyMut, OwnedArgs, Part, Replay, Write};
use bloomrange_sketches::cuckoo::syntax::{self, Dialect, Options};
use bloomrange_sketches::cuckoo::{Filter, Spec};

use super::defaults;
use super::filters::{self, LastCreation};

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
        None => Ok((create(key, write, &options)?, ())),
    })?;
    context.reply_ok();
    Ok(())
}

/// Our own creations are replayed with their layout, so a replayed one without came from RedisBloom.
pub fn create(key: &mut KeyMut, write: &Write, options: &Options) -> Result<Change> {
    let mut defaults = defaults::current();
    defaults.is_classic = defaults.is_classic || write.is_replayed();
    let spec = options.spec(&defaults);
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
