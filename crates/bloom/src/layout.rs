//! Where an item's bits lie in a link. One batch loop serves both layouts.

use crate::hash::{Hash, Hashing};

/// The shape of one link. An item's bits are reached in steps, each one cache line.
pub trait Layout: Copy + PartialEq + 'static {
    /// Where one step of one item looks.
    type Probe: Copy;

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
}
