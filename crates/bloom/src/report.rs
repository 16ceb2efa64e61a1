//! What a filter can say about itself.

use crate::chain::Chain;
use crate::filter::{Body, Filter};
use crate::hash::Hashing;
use crate::link::Link;
use crate::sizing::Sizing;

pub struct Report {
    /// Oldest first. A window leaves out the slices that it has forgotten.
    pub links: Vec<LinkReport>,
    /// The bytes that the next link will take, if there can be one.
    pub next_growth: Option<u64>,
}

pub struct LinkReport {
    pub bytes: u64,
    pub bits: u64,
    /// Bits set for each item.
    pub hashes: u32,
    pub hash_width: u32,
    pub capacity: u64,
    pub items: u64,
    /// What the link takes of the filter's error rate.
    pub error_rate: f64,
    /// The expected rate of false positives with the items that it has now.
    pub present_error_rate: f64,
}

impl LinkReport {
    fn of<L: Sizing>(link: &Link<L>) -> Self {
        let layout = link.plan.layout;
        Self {
            bytes: layout.bytes(),
            bits: layout.bits(),
            hashes: layout.steps() * layout.bits_per_step(),
            hash_width: if layout.hashing() == Hashing::Twice32 {
                32
            } else {
                64
            },
            capacity: link.plan.capacity,
            items: link.items,
            error_rate: link.plan.error_rate,
            present_error_rate: if link.items == 0 {
                0.0
            } else {
                layout.error_rate(link.items)
            },
        }
    }
}

impl Report {
    fn of<L: Sizing>(chain: &Chain<L>) -> Self {
        Self {
            links: chain.links.iter().map(LinkReport::of).collect(),
            next_growth: chain.next_link().ok().map(|plan| plan.memory()),
        }
    }

    pub fn present_error_rate(&self) -> f64 {
        let rates = self.links.iter().map(|link| link.present_error_rate);
        rates.fold(0.0, |sofar, rate| sofar + rate * (1.0 - sofar))
    }
}

/// The figures that need no arithmetic on error rates.
#[derive(Debug, PartialEq, Eq)]
pub struct Counts {
    /// Of all links together, or of one whole window.
    pub capacity: u64,
    pub links: usize,
    pub items: u64,
}

impl Filter {
    pub fn report(&self, now: u64) -> Report {
        match &self.body {
            Body::Blocked(chain) => Report::of(chain),
            Body::Classic(chain) => Report::of(chain),
            Body::Window(window) => Report {
                links: window
                    .live(now)
                    .iter()
                    .flat_map(|slice| &slice.chain.links)
                    .map(LinkReport::of)
                    .collect(),
                next_growth: window.next_link(now).ok().map(|plan| plan.memory()),
            },
        }
    }

    pub fn counts(&self, now: u64) -> Counts {
        fn of<'a, L: Sizing>(links: impl Iterator<Item = &'a Link<L>>) -> Counts {
            links.fold(
                Counts {
                    capacity: 0,
                    links: 0,
                    items: 0,
                },
                |sum, link| Counts {
                    capacity: sum.capacity + link.plan.capacity,
                    links: sum.links + 1,
                    items: sum.items + link.items,
                },
            )
        }
        match &self.body {
            Body::Blocked(chain) => of(chain.links.iter()),
            Body::Classic(chain) => of(chain.links.iter()),
            Body::Window(window) => Counts {
                capacity: window.spec.capacity,
                ..of(window.live_links(now))
            },
        }
    }
}
