//! Making a filter, by `BF.RESERVE` or by its first add.

use bloomrange_base::Result;
use bloomrange_bloom::syntax::{self, CreateOptions, Dialect};
use bloomrange_bloom::{Filter, Kind, Spec};
use bloomrange_host::{Args, Call, Change, Context, KeyMut, Write};

use super::{counters, open, replay};
use crate::settings;

pub fn reserve(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    let options = match syntax::reserve(args.clone(), Dialect::Strict) {
        Ok(options) if options.layout.is_some() => options,
        _ if context.is_replayed() => syntax::reserve(args, Dialect::RedisBloom)?,
        strict => strict?,
    };
    context.write(name, |key, write| match open::filter(key)? {
        Some(_) => Err("ERR item exists".into()),
        None => Ok((create(key, write, spec_for(write, &options), &options)?, ())),
    })?;
    context.reply_ok();
    Ok(())
}

/// Our own creations are replayed with their layout, so a replayed one without came from RedisBloom.
pub fn spec_for(call: &Call, options: &CreateOptions) -> Spec {
    let defaults = settings::default_spec();
    let kind = if call.is_replayed() {
        Kind::Classic
    } else {
        defaults.kind
    };
    options.spec(Spec { kind, ..defaults })
}

pub fn create(
    key: &mut KeyMut,
    write: &Write,
    spec: Spec,
    options: &CreateOptions,
) -> Result<Change> {
    let filter = Filter::new(spec, &write.limit::<Filter>())?;
    let change = replay::creation(write, spec, &filter);
    key.set(filter);
    if let Some(seconds) = options.ttl_seconds {
        let expiry = write.now() + u64::from(seconds) * 1000;
        key.set_expiry(expiry);
        write.replicate_expiry(expiry);
    }
    counters::FROM_DEFAULTS.add(options.capacity.is_none().into());
    Ok(change)
}
