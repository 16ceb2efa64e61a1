//! What a bit layout must provide, so that one chain and one batch loop serve both.

use crate::chain::Growth;
use crate::error::Result;
use crate::hash::{Hash, Hashing};
use crate::link::{Link, Plan};

/// The shape of one link. An item's bits are reached in steps, each one cache line.
pub trait Layout: Copy + PartialEq + 'static {
    fn first_link(capacity: u64, growth: Growth) -> Result<Plan<Self>>;

    /// `links` is not empty.
    fn next_link(links: &[Link<Self>], growth: Growth) -> Result<Plan<Self>>;

    fn bytes(self) -> u64;

    /// The bits that probes can reach.
    fn bits(self) -> u64;

    fn hashing(self) -> Hashing;

    fn steps(self) -> u32;

    fn bits_per_step(self) -> u32;

    /// The offset of a byte in the step's cache line.
    fn locate(self, hash: Hash, step: u32) -> usize;

    /// Whether all of the step's bits are set.
    fn test(self, bytes: &[u8], hash: Hash, step: u32) -> bool;

    /// Sets the step's bits, and returns whether they were all set before.
    fn set(self, bytes: &mut [u8], hash: Hash, step: u32) -> bool;

    /// The expected rate of false positives with so many items.
    fn error_rate(self, items: u64) -> f64;
}
