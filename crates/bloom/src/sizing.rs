//! How large a layout makes each link of a chain.

use bloomrange_base::Limit;

use crate::error::Result;
use crate::layout::Layout;
use crate::link::{Link, Plan};
use crate::spec::Growth;

pub trait Sizing: Layout {
    /// More than a chain reaches by itself. Loading refuses more, so growth must stop here too.
    const MAX_LINKS: u32;

    /// Whether an RDB file holds each link as one string, and not in chunks.
    const IS_SAVED_WHOLE: bool;

    fn first_link(capacity: u64, growth: Growth) -> Result<Plan<Self>>;

    /// `links` is not empty.
    fn next_link(links: &[Link<Self>], growth: Growth) -> Result<Plan<Self>>;

    /// The expected rate of false positives with so many items.
    fn error_rate(self, items: u64) -> f64;
}

/// Asks whether a filter that keeps `held` bytes may take these links too.
pub fn admit<'a, L: Sizing>(
    plans: impl Iterator<Item = &'a Plan<L>> + Clone,
    held: u64,
    limit: &impl Limit,
) -> Result<()> {
    if L::IS_SAVED_WHOLE {
        (plans.clone()).try_for_each(|plan| limit.admit_string(plan.layout.bytes()))?;
    }
    Ok(limit.admit(held, plans.map(Plan::memory).sum())?)
}
