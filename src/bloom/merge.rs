//! `BF.MERGE`.

use std::collections::HashSet;

use bloomrange_base::Result;
use bloomrange_bloom::Filter;
use bloomrange_host::{Args, Change, Context, Source};

use super::{open, replay};

pub fn merge(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    context.write_from(name, args.rest(), |key, sources, write| {
        // The destination's own items stay in it anyway.
        let others = sources.iter().filter_map(|source| match source {
            Source::Other(other) => Some(open::existing_filter(other)),
            Source::Destination => None,
        });
        let mut others = others.collect::<Result<Vec<_>>>()?;
        let is_own_source = others.len() < sources.len();
        let mut seen = HashSet::new();
        others.retain(|&other| seen.insert(std::ptr::from_ref(other)));

        if open::filter(key)?.is_none() && !is_own_source {
            key.set(Filter::union(&others, &write.limit::<Filter>())?);
        } else if !open::existing_filter_mut(key)?.merge(&others)? {
            return Ok((Change::none(), ()));
        }
        let merged = open::existing_filter(key)?;
        let chunks = merged.sparse_chunks();
        Ok((
            replay::replacement(write, c"bf.merge", merged, chunks, key.expiry()),
            (),
        ))
    })?;
    context.reply_ok();
    Ok(())
}
