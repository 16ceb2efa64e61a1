//! How a chain shares its error rate among its links. This is part of the stored format.
//!
//! Each link is offered a share of what the links before it left, so the sum never passes the
//! whole. What a link does not use, because it is rounded up to whole lines, stays for the rest.

use super::probes::Blocked;
use crate::error::{Error, Result};
use crate::link::Link;
use crate::spec::{Growth, Spec};

/// Below this capacity accuracy costs only kilobytes, so a link takes a small share.
const TINY_CAPACITY: u64 = 1 << 16;
/// Every link slows every lookup, so from here on each is at least twice the one before.
const SLOW_GROWTH_LINKS: usize = 32;

/// Most reserved filters never grow, so the first link gets most of the rate.
pub fn first_rate(growth: Growth) -> f64 {
    if growth.scaling {
        growth.error_rate * 2.0 / 3.0
    } else {
        growth.error_rate
    }
}

/// The capacity and the error rate of the link after these.
pub fn next(links: &[Link<Blocked>], growth: Growth) -> Result<(u64, f64)> {
    let last = links.last().ok_or(Error::Exhausted)?;
    let min_expansion = if links.len() >= SLOW_GROWTH_LINKS {
        2
    } else {
        1
    };
    let expansion = growth.expansion.max(min_expansion);
    let capacity = last
        .plan
        .capacity
        .saturating_mul(expansion.into())
        .min(Spec::MAX_CAPACITY);

    let unspent = links
        .iter()
        .fold(growth.error_rate, |rate, link| rate - link.plan.error_rate);
    let shares = if capacity < TINY_CAPACITY {
        16
    } else {
        (links.len() + 2).min(8)
    };
    Ok((capacity, unspent / shares as f64))
}
