//! One MurmurHash2 of an item serves every link of a filter.

use murmur2::{murmur2, murmur64a};

const SEED_64: u64 = 0xc6a4_a793_5bd1_e995;
const SEED_32: u32 = 0x9747_b28c;

#[derive(Clone, Copy, Default)]
pub struct Hash {
    pub first: u64,
    /// Zero under `Hashing::Once`.
    pub second: u64,
}

/// A filter hashes as the greatest of its links asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hashing {
    Once,
    Twice,
    /// RedisBloom's oldest filters.
    Twice32,
}

impl Hashing {
    #[inline(always)]
    pub fn hash(self, item: &[u8]) -> Hash {
        if self == Self::Twice32 {
            let first = murmur2(item, SEED_32);
            return Hash {
                first: first.into(),
                second: murmur2(item, first).into(),
            };
        }
        let first = murmur64a(item, SEED_64);
        Hash {
            first,
            second: if self == Self::Twice {
                murmur64a(item, first)
            } else {
                0
            },
        }
    }
}
