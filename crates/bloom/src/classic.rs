//! The classic layout: RedisBloom's, bit for bit. Each of an item's bits may lie anywhere.

use std::f64::consts::LN_2;

use bitvec::order::Lsb0;
use bitvec::view::BitView;

use crate::error::{Error, Result, ensure};
use crate::hash::{Hash, Hashing};
use crate::layout::Layout;
use crate::link::{Link, Plan};
use crate::math::{at_least_once, high_product};
use crate::sizing::Sizing;
use crate::spec::Growth;

/// RedisBloom's option bits.
pub mod option {
    /// Sizes are not rounded up to a power of two.
    pub const EXACT_SIZE: u8 = 1;
    pub const HASH_64: u8 = 4;
    pub const NONSCALING: u8 = 8;
    pub const ALL: u8 = 15;
}

/// The square of ln 2, to as many digits as RedisBloom's sizes depend on.
const LN_2_SQUARED: f64 = 0.480_453_013_918_201;
const MAX_BITS: u64 = 1 << 41;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Classic {
    bits: u64,
    /// `u64::MAX / bits`: a multiplication by it stands in for a slow division.
    reciprocal: u64,
    bytes: u64,
    /// Only stored, for RedisBloom to read back.
    pub bits_per_item: f64,
    hashes: u32,
    /// Not zero if the size was rounded: `bits` is then two to this power.
    pub power_of_two: u8,
    pub options: u8,
}

impl Classic {
    /// Checks that every probe lies inside `bytes`.
    pub fn new(
        (bits, power_of_two, bytes): (u64, u8, u64),
        hashes: u32,
        bits_per_item: f64,
        options: u8,
    ) -> Result<Self> {
        let bits = match power_of_two {
            0 => bits,
            _ => 1_u64
                .checked_shl(power_of_two.into())
                .ok_or(Error::Damaged)?,
        };
        ensure(
            bits > 0 && bits.div_ceil(8) <= bytes && bytes <= MAX_BITS / 8,
            Error::Damaged,
        )?;
        // The least positive rate takes 1,075 hashes.
        ensure(
            (1..=1100).contains(&hashes) && bits_per_item.is_finite(),
            Error::Damaged,
        )?;
        let reciprocal = u64::MAX / bits;
        Ok(Self {
            bits,
            reciprocal,
            bytes,
            bits_per_item,
            hashes,
            power_of_two,
            options,
        })
    }

    fn plan(mut capacity: u64, error_rate: f64, options: u8) -> Result<Plan<Self>> {
        ensure(error_rate > 0.0, Error::Exhausted)?;
        let bits_per_item = -error_rate.ln() / LN_2_SQUARED;
        let needed = ((capacity as f64 * bits_per_item) as u64).max(1);
        ensure(needed < MAX_BITS, Error::TooLarge)?;
        let (mut bits, mut power_of_two) = (needed, 0);
        if options & option::EXACT_SIZE == 0 {
            power_of_two = needed.ilog2() as u8 + 1;
            bits = 1 << power_of_two;
            let spare = bits as f64 - capacity as f64 * bits_per_item;
            capacity += (spare.trunc() / bits_per_item) as u64;
        }
        let bits = bits.next_multiple_of(64);
        let hashes = (LN_2 * bits_per_item).ceil() as u32;
        let layout = Self::new(
            (bits, power_of_two, bits / 8),
            hashes,
            bits_per_item,
            options,
        )?;
        Ok(Plan {
            layout,
            capacity,
            error_rate,
        })
    }
}

impl Sizing for Classic {
    const MAX_LINKS: u32 = 1100;
    const IS_SAVED_WHOLE: bool = true;

    fn first_link(capacity: u64, growth: Growth) -> Result<Plan<Self>> {
        let options = option::EXACT_SIZE | option::HASH_64;
        match growth.scaling {
            true => Self::plan(capacity, growth.error_rate / 2.0, options),
            false => Self::plan(capacity, growth.error_rate, options | option::NONSCALING),
        }
    }

    fn next_link(links: &[Link<Self>], growth: Growth) -> Result<Plan<Self>> {
        let last = links.last().ok_or(Error::Exhausted)?.plan;
        let capacity = last.capacity.saturating_mul(growth.expansion.into());
        Self::plan(capacity, last.error_rate / 2.0, last.layout.options)
    }

    fn error_rate(self, items: u64) -> f64 {
        let [fill] = at_least_once(
            [1.0 / self.bits as f64],
            items.saturating_mul(self.hashes.into()),
        );
        fill.powi(self.hashes.cast_signed())
    }
}

impl Layout for Classic {
    /// The number of a bit.
    type Probe = usize;

    #[inline(always)]
    fn bytes(self) -> u64 {
        self.bytes
    }

    fn bits(self) -> u64 {
        self.bits
    }

    #[inline(always)]
    fn hashing(self) -> Hashing {
        if self.options & option::HASH_64 == 0 {
            Hashing::Twice32
        } else {
            Hashing::Twice
        }
    }

    #[inline(always)]
    fn steps(self) -> u32 {
        self.hashes
    }

    fn bits_per_step(self) -> u32 {
        1
    }

    #[inline(always)]
    fn probe(self, hash: Hash, step: u32) -> usize {
        let number = hash
            .first
            .wrapping_add(hash.second.wrapping_mul(step.into()));
        // The quotient is at most one short.
        let rest = number - high_product(number, self.reciprocal) * self.bits;
        rest.min(rest.wrapping_sub(self.bits)) as usize
    }

    #[inline(always)]
    fn offset(bit: usize) -> usize {
        bit / 8
    }

    #[inline(always)]
    fn test(self, bytes: &[u8], bit: usize) -> bool {
        bytes[bit / 8].view_bits::<Lsb0>()[bit % 8]
    }

    #[inline(always)]
    fn set(self, bytes: &mut [u8], bit: usize) -> bool {
        bytes[bit / 8]
            .view_bits_mut::<Lsb0>()
            .replace(bit % 8, true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reciprocal_gives_the_true_remainder_at_any_size() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..200_000 {
            let bits = (random.u64(1..=MAX_BITS) >> random.u32(0..41)).max(1);
            let layout = Classic::new((bits, 0, bits.div_ceil(8)), 1, 1.0, 5).unwrap();
            for first in [
                random.u64(..),
                u64::MAX,
                bits,
                bits - 1,
                u64::MAX / bits * bits,
            ] {
                assert_eq!(
                    layout.probe(Hash { first, second: 0 }, 0) as u64,
                    first % bits
                );
            }
        }
    }
}
