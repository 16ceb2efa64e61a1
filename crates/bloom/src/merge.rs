//! Joining filters that were built in parallel.

use bloomrange_base::{Limit, unite};

use crate::chain::Chain;
use crate::error::{Error, Result, ensure};
use crate::filter::{Body, Filter};
use crate::layout::Layout;
use crate::link::{Link, Plan};
use crate::math::{at_least_once, first_passing};

const DIFFERENT: Error = Error::CannotMerge("the filters were not reserved identically");
const WINDOW: Error = Error::CannotMerge("a filter has a window");

impl Filter {
    /// Adds the items of the sources, or changes nothing. Returns whether any bit was new.
    pub fn merge(&mut self, sources: &[&Filter]) -> Result<bool> {
        ensure(sources.iter().all(|source| source.span().is_none()), WINDOW)?;
        let bodies = sources.iter().map(|source| &source.body);
        match &mut self.body {
            Body::Blocked(chain) => merge(
                chain,
                bodies.map(|body| match body {
                    Body::Blocked(source) => Ok(source),
                    _ => Err(DIFFERENT),
                }),
            ),
            Body::Classic(chain) => merge(
                chain,
                bodies.map(|body| match body {
                    Body::Classic(source) => Ok(source),
                    _ => Err(DIFFERENT),
                }),
            ),
            Body::Window(_) => Err(WINDOW),
        }
    }

    /// A new filter with the items of the sources.
    pub fn union(sources: &[&Filter], limit: &impl Limit) -> Result<Self> {
        let first = sources.first().ok_or(DIFFERENT)?;
        limit.admit(0, first.bytes_held())?;
        let mut union = first.emptied()?;
        union.merge(sources)?;
        Ok(union)
    }
}

fn merge<'a, L: Layout>(
    target: &mut Chain<L>,
    sources: impl Iterator<Item = Result<&'a Chain<L>>>,
) -> Result<bool> {
    let sources = sources.collect::<Result<Vec<_>>>()?;
    let mut links = vec![only_link(target)?];
    for source in &sources {
        let link = only_link(source)?;
        let (ours, theirs) = (target.growth, source.growth);
        let same_growth = ours.scaling == theirs.scaling && (!ours.scaling || ours == theirs);
        ensure(same_growth && link.plan == links[0].plan, DIFFERENT)?;
        links.push(link);
    }

    let ones = ones_in_union(&links);
    if ones == ones_in_union(&links[..1]) {
        return Ok(false);
    }
    let items = count_union(&links, ones)?;
    let link = &mut target.links[0];
    sources
        .iter()
        .for_each(|source| unite(link.bytes_mut(), source.links[0].bytes()));
    link.items = items;
    Ok(true)
}

fn only_link<L>(chain: &Chain<L>) -> Result<&Link<L>> {
    match &*chain.links {
        [link] => Ok(link),
        _ => Err(Error::CannotMerge(
            "a filter has grown past its first capacity",
        )),
    }
}

fn ones_in_union<L: Layout>(links: &[&Link<L>]) -> u64 {
    const BLOCK_WORDS: usize = 512;
    let length = links[0].bytes().len();
    let ones_from = |start: usize| {
        let mut block = [0_u64; BLOCK_WORDS];
        for link in links {
            unite(bytemuck::cast_slice_mut(&mut block), &link.bytes()[start..]);
        }
        block
            .iter()
            .map(|word| u64::from(word.count_ones()))
            .sum::<u64>()
    };
    (0..length).step_by(BLOCK_WORDS * 8).map(ones_from).sum()
}

/// The count that explains so many set bits, unless it is more than the link can hold.
fn count_union<L: Layout>(links: &[&Link<L>], ones: u64) -> Result<u64> {
    let Plan {
        layout,
        capacity,
        error_rate,
    } = links[0].plan;
    let counts = links.iter().map(|link| link.items);
    let (at_least, at_most) = (
        counts.clone().fold(0, u64::max),
        counts.fold(0, u64::saturating_add),
    );
    let bits = layout.bits() as f64;
    let estimate = first_passing(at_least, at_most, |items| {
        let draws = items.saturating_mul(layout.steps().into());
        let [fill] = at_least_once([f64::from(layout.bits_per_step()) / bits], draws);
        fill * bits + 0.5 >= ones as f64
    });
    // The estimate also sees the items that looked present and were not counted, and it is noisy.
    let uncounted = (capacity as f64 * 0.45 * error_rate) as u64;
    let noise = (6 * capacity / u64::from(layout.steps() * layout.bits_per_step())).isqrt();
    let fits = estimate <= capacity + uncounted + noise;
    ensure(
        fits,
        Error::CannotMerge("the result would pass its capacity and break its error rate"),
    )?;
    Ok(estimate.min(capacity))
}
