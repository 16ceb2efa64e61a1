//! From an item to its hash, and to its buckets' bytes.

use murmur2::murmur64a;

use super::shape::{Hash, Shape};
use super::slots::BUCKET_SLOTS;

const SEED: u64 = 0x5bd1_e995_9747_b28c;
/// Below this rate, a large table's buckets and fingerprints need more than 64 bits of hash.
const SECOND_HASH_BELOW: f64 = 1e-6;

#[derive(Clone, Copy)]
pub struct Locator {
    pub(super) shape: Shape,
    /// Of the whole filter.
    pub(super) error_rate: f64,
}

impl Locator {
    /// It is the same for every table of a filter.
    #[inline(always)]
    pub(super) fn hash(self, item: &[u8]) -> Hash {
        let position = murmur64a(item, SEED);
        let fingerprint = if self.error_rate < SECOND_HASH_BELOW {
            second_hash(item, position)
        } else {
            position.rotate_left(32)
        };
        self.shape.hash(position, fingerprint)
    }

    #[inline]
    pub fn offsets(self, item: &[u8]) -> [usize; 2] {
        let probe = self.shape.probe(self.hash(item));
        let bucket_bits = u64::from(BUCKET_SLOTS * self.shape.width);
        [probe.bucket, probe.partner].map(|bucket| (bucket * bucket_bits / 8) as usize)
    }
}

#[inline(never)]
fn second_hash(item: &[u8], first: u64) -> u64 {
    murmur64a(item, first)
}
