//! What each `TOPK.*` command does.

use bloomrange_base::{Error, Result};
use bloomrange_host::{Arg, Args, Change, Context, Part, Replay};
use bloomrange_sketches::Batch;
use bloomrange_sketches::top_k::{TopK, syntax};

const MISSING: &str = "TopK: key does not exist";

pub fn reserve(context: &mut Context, mut args: Args) -> Result {
    let [name, k] = args.required();
    let sizes = args.rest().as_array();
    if sizes.is_none() {
        args.end()?;
    }
    context.write(name, |key, call| {
        if !key.is_missing() {
            return Err("TopK: key already exists".into());
        }
        let limit = call.limit::<TopK>();
        let shape = syntax::shape(k, sizes, &limit)?;
        key.set(TopK::new(shape, &limit)?);
        let [k, width, depth] =
            [shape.k.into(), shape.grid.width, shape.grid.depth].map(Part::Integer);
        let in_full = [
            k,
            width,
            depth,
            Part::Bytes(syntax::DEFAULT_DECAY.as_bytes()),
        ];
        let replay = match sizes {
            Some(_) => Replay::Verbatim,
            None => Replay::Command(c"TOPK.RESERVE", &in_full),
        };
        Ok((call.change(c"topk.reserve", replay), call.reply_ok()))
    })
}

/// `length` is that of the reply.
#[inline]
fn add_items(
    name: &Arg,
    items: &mut [(&[u8], u32)],
    length: usize,
    context: &mut Context,
) -> Result {
    context.write(name, |key, call| {
        let top = key.get_mut::<TopK>()?.ok_or(MISSING)?;
        top.admit(items, &call.limit::<TopK>())?;
        call.reply_array(length);
        top.add(items, |expelled| match expelled {
            Some(item) => call.reply_bytes(item),
            None => call.reply_nil(),
        });
        Ok(match items {
            [] => (Change::none(), ()),
            _ => (call.change(c"topk.add", Replay::Verbatim), ()),
        })
    })
}

pub fn add(context: &mut Context, mut args: Args) -> Result {
    let ([name], mut items) = (args.required(), Batch::new());
    items.extend(args.rest().iter().map(|item| (item.bytes(), 1)));
    add_items(name, &mut items, args.rest().len(), context)
}

/// It stops at the first amount that is invalid, but still replies for every pair.
pub fn incr_by(context: &mut Context, mut args: Args) -> Result {
    let ([name], mut items) = (args.required(), Batch::new());
    let (pairs, []) = args.rest().as_chunks() else {
        return Err(Error::Arity);
    };
    syntax::increments(pairs, &mut items);
    // A server takes any error in a replayed command for a sign that it has diverged.
    let is_silent = items.len() < pairs.len() && context.is_replayed();
    let length = if is_silent { items.len() } else { pairs.len() };
    add_items(name, &mut items, length, context)?;
    for index in items.len()..length {
        context.reply_error(match index == items.len() {
            true => syntax::INVALID_AMOUNT,
            false => "TopK: not applied, because an earlier increment is invalid",
        });
    }
    Ok(())
}

pub fn query(context: &mut Context, mut args: Args) -> Result {
    let key = context.read(&args.required::<1>()[0]);
    let top = key.get::<TopK>()?.ok_or(MISSING)?;
    context.reply_array(args.rest().len());
    args.for_each(|item| context.reply_bool(top.contains(item.bytes())));
    Ok(())
}

pub fn count(context: &mut Context, mut args: Args) -> Result {
    let key = context.read(&args.required::<1>()[0]);
    let top = key.get::<TopK>()?.ok_or(MISSING)?;
    let mut items = Batch::new();
    items.extend(args.rest().iter().map(|item| (item.bytes(), 0)));
    top.count(&mut items);
    context.reply_array(items.len());
    items
        .iter()
        .for_each(|&(_, count)| context.reply_integer(count.into()));
    Ok(())
}

pub fn list(context: &mut Context, mut args: Args) -> Result {
    let key = context.read(&args.required::<1>()[0]);
    let with_count = syntax::with_count(args.rest())?;
    let listed = key.get::<TopK>()?.ok_or(MISSING)?.list();
    context.reply_array(listed.len() * (1 + usize::from(with_count)));
    for (item, count) in listed {
        context.reply_bytes(item);
        if with_count {
            context.reply_integer(count.into());
        }
    }
    Ok(())
}

pub fn info(context: &mut Context, mut args: Args) -> Result {
    let key = context.read(&args.required::<1>()[0]);
    let shape = key.get::<TopK>()?.ok_or(MISSING)?.shape();
    let (k, grid) = (shape.k.into(), shape.grid);
    context.reply_map(4);
    for (name, number) in [(c"k", k), (c"width", grid.width), (c"depth", grid.depth)] {
        context.reply_status(name);
        context.reply_integer(number);
    }
    context.reply_status(c"decay");
    context.reply_double(shape.decay);
    Ok(())
}
