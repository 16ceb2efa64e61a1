//! Commands that make or replace a whole filter: `BF.RESERVE`, `BF.MERGE` and `BF.CLEAR`.

use std::cell::Cell;

use bloomrange_bloom::{FORMAT_VERSION, Filter, Kind, Span, Spec};

use super::open;
use super::parse::{self, Dialect, Wishes};
use crate::error::{Error, Result};
use crate::host::{Arg, Context, OwnedArgs, Part, Replay, SLOW_TO_FREE, drop_in_background};
use crate::settings;

pub fn reserve(context: &Context, args: &[Arg]) -> Result {
    let [name, args @ ..] = args else {
        return Err(Error::Arity);
    };
    let wishes = match parse::reserve(args, Dialect::Strict) {
        Ok(wishes) if wishes.layout.is_some() => wishes,
        _ if context.is_replayed() => parse::reserve(args, Dialect::RedisBloom)?,
        strict => strict?,
    };
    let mut key = context.write(name);
    if open::filter(&key)?.is_some() {
        return Err("ERR item exists".into());
    }
    let spec = spec_for(context, &wishes);
    key.set(Filter::new(spec, context)?);
    drop(key);
    announce_creation(context, name, spec);
    context.reply_ok();
    Ok(())
}

/// Our own creations are replayed with their layout, so a replayed one without came from RedisBloom.
pub fn spec_for(context: &Context, wishes: &Wishes) -> Spec {
    let defaults = settings::default_spec();
    let kind = if context.is_replayed() {
        Kind::Classic
    } else {
        defaults.kind
    };
    wishes.spec(Spec { kind, ..defaults })
}

/// Replays a creation with every parameter, so that no setting has a say.
pub fn announce_creation(context: &Context, name: &Arg, spec: Spec) {
    thread_local! {
        /// Filters are often made by the million, all alike.
        static LAST: Cell<Option<(Spec, OwnedArgs)>> = const { Cell::new(None) };
    }
    let args = LAST
        .take()
        .filter(|(last, _)| *last == spec)
        .map_or_else(|| spell_out(spec), |(_, args)| args);
    context.announce(
        name,
        c"bf.reserve",
        Replay::Command(c"BF.RESERVE", &[Part::Args(&args)]),
    );
    LAST.set(Some((spec, args)));
}

/// RedisBloom reads the classic form as we do, and refuses the others for their length.
fn spell_out(spec: Spec) -> OwnedArgs {
    let layout = match spec.kind {
        Kind::Classic => "CLASSIC".to_owned(),
        Kind::Blocked => format!("BLOCKED {FORMAT_VERSION}"),
        Kind::Window(Span { seconds, slices }) => {
            format!("WINDOW {seconds} SLICES {slices} BLOCKED {FORMAT_VERSION}")
        }
    };
    let expansion = if spec.scaling { spec.expansion } else { 0 };
    let line = format!(
        "{:e} {} EXPANSION {expansion} {layout}",
        spec.error_rate, spec.capacity
    );
    line.split(' ').collect()
}

pub fn merge(context: &Context, args: &[Arg]) -> Result {
    let [name, source_names @ ..] = args else {
        return Err(Error::Arity);
    };
    if source_names.is_empty() {
        return Err(Error::Arity);
    }
    // The destination's own items stay in it anyway, and it must not be opened twice.
    let mut others: Vec<_> = source_names
        .iter()
        .filter(|source| source.bytes() != name.bytes())
        .collect();
    let is_own_source = others.len() < source_names.len();
    others.sort_unstable_by_key(|source| source.bytes());
    others.dedup_by_key(|source| source.bytes());
    let changed = {
        let keys: Vec<_> = others
            .into_iter()
            .map(|source| context.read(source))
            .collect();
        let sources = keys
            .iter()
            .map(open::existing_filter)
            .collect::<Result<Vec<_>>>()?;
        let mut key = context.write(name);
        if open::filter(&key)?.is_none() && !is_own_source {
            key.set(Filter::union(&sources, context)?);
            true
        } else {
            key.get_mut::<Filter>()?
                .ok_or(open::NOT_FOUND)?
                .merge(&sources)?
        }
    };
    if changed {
        context.announce(name, c"bf.merge", Replay::Verbatim);
    }
    context.reply_ok();
    Ok(())
}

pub fn clear(context: &Context, args: &[Arg]) -> Result {
    let [name] = args else {
        return Err(Error::Arity);
    };
    let old = {
        let mut key = context.write(name);
        let empty = open::existing_filter(&key)?.emptied()?;
        key.get_mut::<Filter>()?
            .map(|mut filter| std::mem::replace(&mut *filter, empty))
    };
    if let Some(old) = old.filter(|old| old.memory() >= SLOW_TO_FREE as u64) {
        drop_in_background(old);
    }
    context.announce(name, c"bf.clear", Replay::Verbatim);
    context.reply_ok();
    Ok(())
}
