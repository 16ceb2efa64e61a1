//! The `TDIGEST.*` commands that change a digest.

use bloomrange_base::Result;
use bloomrange_host::{Args, Context, Replay, Source};
use bloomrange_sketches::Batch;
use bloomrange_sketches::t_digest::TDigest;
use bloomrange_sketches::t_digest::syntax::{self, MISSING, Merge};

use super::stored::Stored;

pub fn create(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    let option = args.rest().as_array();
    if option.is_none() {
        args.end()?;
    }
    context.write(name, |key, call| {
        if key.get::<Stored>()?.is_some() {
            return Err("ERR T-Digest: key already exists".into());
        }
        let compression = syntax::creation(option)?;
        key.set(Stored(TDigest::new(compression, &call.limit::<Stored>())?));
        Ok((
            call.change(c"tdigest.create", Replay::Verbatim),
            call.reply_ok(),
        ))
    })
}

pub fn reset(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    context.write(name, |key, call| {
        key.get_mut::<Stored>()?.ok_or(MISSING)?.0.reset();
        Ok((
            call.change(c"tdigest.reset", Replay::Verbatim),
            call.reply_ok(),
        ))
    })
}

pub fn add(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    context.write(name, |key, call| {
        let Stored(digest) = key.get_mut()?.ok_or(MISSING)?;
        let mut values = Batch::new();
        syntax::each(args.rest(), syntax::value, &mut values)?;
        digest.add(&values)?;
        Ok((
            call.change(c"tdigest.add", Replay::Verbatim),
            call.reply_ok(),
        ))
    })
}

pub fn merge(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    let merge = Merge::parse(args.rest());
    let names = merge.as_ref().map_or(&[][..], |merge| merge.sources);
    context.write_from(name, names, |key, sources, call| {
        let target = key.get::<Stored>()?;
        let merge = merge?;
        let kept = target.filter(|_| !merge.overrides).map(|target| &target.0);
        let mut inputs = Vec::from_iter(kept);
        for source in sources {
            let source = match source {
                Source::Destination => target,
                Source::Other(key) => key.get()?,
            };
            inputs.push(&source.ok_or(MISSING)?.0);
        }
        let greatest = inputs
            .iter()
            .map(|input| input.compression())
            .fold(1, u64::max);
        let compression = merge.compression.or(kept.map(TDigest::compression));
        let sum = TDigest::merged(
            compression.unwrap_or(greatest),
            &inputs,
            &call.limit::<Stored>(),
        )?;
        match key.get_mut::<Stored>()? {
            Some(target) => target.0 = sum,
            None => key.set(Stored(sum)),
        }
        Ok((
            call.change(c"tdigest.merge", Replay::Verbatim),
            call.reply_ok(),
        ))
    })
}
