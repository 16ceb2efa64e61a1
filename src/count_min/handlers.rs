//! What each `CMS.*` command does.

use std::cell::LazyCell;

use bloomrange_base::{Error, Result};
use bloomrange_host::{Arg, Args, Context, Replay, Source};
use bloomrange_sketches::count_min::syntax::{self, Merge};
use bloomrange_sketches::count_min::{CountMin, Term};
use bloomrange_sketches::{Batch, Grid};

const MISSING: &str = "CMS: key does not exist";

pub fn init_by_dim(context: &mut Context, mut args: Args) -> Result {
    let [name, width, depth] = args.required();
    create(context, name, syntax::dimensions(width, depth))
}

pub fn init_by_prob(context: &mut Context, mut args: Args) -> Result {
    let [name, error, probability] = args.required();
    create(context, name, syntax::bounds(error, probability))
}

fn create(context: &mut Context, name: &Arg, grid: Result<Grid>) -> Result {
    context.write(name, |key, call| {
        if !key.is_missing() {
            return Err("CMS: key already exists".into());
        }
        key.set(CountMin::new(grid?, &call.limit::<CountMin>())?);
        Ok((call.change(c"cms.init", Replay::Verbatim), call.reply_ok()))
    })
}

pub fn incr_by(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    let (pairs, []) = args.rest().as_chunks() else {
        return Err(Error::Arity);
    };
    context.write(name, |key, call| {
        let sketch = key.get_mut::<CountMin>()?.ok_or(MISSING)?;
        let mut items = Batch::new();
        syntax::increments(pairs, &mut items)?;
        sketch.increment(&mut items);
        // A server takes any error in a replayed command for a sign that it has diverged.
        let is_replayed = LazyCell::new(|| call.is_replayed());
        call.reply_array(items.len());
        for &(_, estimate) in &items {
            match estimate == CountMin::FULL.into() && !*is_replayed {
                true => call.reply_error("CMS: INCRBY overflow"),
                false => call.reply_integer(estimate),
            }
        }
        Ok((call.change(c"cms.incrby", Replay::Verbatim), ()))
    })
}

pub fn query(context: &mut Context, mut args: Args) -> Result {
    let key = context.read(&args.required::<1>()[0]);
    let sketch = key.get::<CountMin>()?.ok_or(MISSING)?;
    let mut items = Batch::new();
    items.extend(args.rest().iter().map(|item| (item.bytes(), 0)));
    sketch.query(&mut items);
    context.reply_array(items.len());
    items
        .iter()
        .for_each(|&(_, estimate)| context.reply_integer(estimate.into()));
    Ok(())
}

pub fn merge(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    let merge = Merge::parse(args.rest());
    let names = merge.as_ref().map_or(&[][..], |merge| merge.sources);
    context.write_from(name, names, |key, sources, call| {
        let target = key.get_mut::<CountMin>()?.ok_or(MISSING)?;
        let (merge, mut terms) = (merge?, Vec::with_capacity(sources.len()));
        for (index, source) in sources.iter().enumerate() {
            let weight = merge.weight(index)?;
            let source = match source {
                Source::Destination => None,
                Source::Other(key) => Some(key.get::<CountMin>()?.ok_or(MISSING)?),
            };
            source.map_or(Ok(()), |source| target.check_source(source))?;
            terms.push(Term { source, weight });
        }
        target.merge(&terms)?;
        Ok((call.change(c"cms.merge", Replay::Verbatim), call.reply_ok()))
    })
}

pub fn info(context: &mut Context, mut args: Args) -> Result {
    let key = context.read(&args.required::<1>()[0]);
    let sketch = key.get::<CountMin>()?.ok_or(MISSING)?;
    let Grid { width, depth } = sketch.grid();
    context.reply_map(3);
    for (name, number) in [
        (c"width", width),
        (c"depth", depth),
        (c"count", sketch.count()),
    ] {
        context.reply_status(name);
        context.reply_integer(number);
    }
    Ok(())
}
