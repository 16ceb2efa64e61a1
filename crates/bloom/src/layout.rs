//! What a bit layout must provide, so that one chain and one batch loop serve both.

use crate::chain::Growth;
use crate::error::Result;
use crate::hash::{Hash, Hashing};
use crate::link::{Link, Plan};

/// The shape of one link. An item's bits are reached in steps, each one cache line.
pub trait Layout: Copy + PartialEq + 'static {
    /// Where one step of one item looks.
    type Probe: Copy;

    /// More than a chain reaches by itself. Loading refuses more, so growth must stop here too.
    const MAX_LINKS: u32;

    fn first_link(capacity: u64, growth: Growth) -> Result<Plan<Self>>;

    /// `links` is not empty.
    fn next_link(links: &[Link<Self>], growth: Growth) -> Result<Plan<Self>>;

    fn bytes(self) -> u64;

    /// The bits that probes can reach.
    fn bits(self) -> u64;

    fn hashing(self) -> Hashing;

    fn steps(self) -> u32;

    fn bits_per_step(self) -> u32;

    fn probe(self, hash: Hash, step: u32) -> Self::Probe;

    /// Of a byte in the probe's cache line.
    fn offset(probe: Self::Probe) -> usize;

    /// Whether all of the probe's bits are set.
    fn test(self, bytes: &[u8], probe: Self::Probe) -> bool;

    /// Sets the probe's bits, and returns whether they were all set before.
    fn set(self, bytes: &mut [u8], probe: Self::Probe) -> bool;

    /// The expected rate of false positives with so many items.
    fn error_rate(self, items: u64) -> f64;
}
