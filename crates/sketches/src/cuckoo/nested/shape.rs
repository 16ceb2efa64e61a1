//! A table's size, and where an item falls in it.
//!
//! A later table has the first table's buckets, each split in two so many times, and the first
//! table's fingerprints with more bits at their low end. So an item is placed once, in the finest
//! table that the filter could ever have, and dropping low bits gives its place in each real table.
//! Fingerprint 0x2a7f in bucket 805 is fingerprint 0x153 in bucket 100 of a table with an eighth of
//! the buckets and 5 bits less.

use super::slots::{MAX_WIDTH, Probe, Slots};

/// A table is full when five buckets have 16 of their 20 slots taken. Beyond that, adds slow down.
const FULL_LOAD: (u64, u64) = (16, 5);
/// Fewer bits give a bucket too few partners.
const MIN_WIDTH: u32 = 7;
const MAX_BUCKETS: u64 = 1 << 32;
/// Most reserved filters never grow, so the first table may take most of the rate.
const FIRST_SHARE: f64 = 2.0 / 3.0;
/// Each later table may take this much of what is left, so the sum never passes the whole.
const LATER_SHARE: f64 = 1.0 / 16.0;

/// A probe in the finest table.
#[derive(Clone, Copy)]
pub struct Hash(Probe);

#[derive(Clone, Copy)]
pub struct Shape {
    pub capacity: u64,
    pub buckets: u64,
    /// Of a fingerprint, in bits.
    pub width: u32,
    /// Since the first table.
    doublings: u8,
    /// From the finest table.
    halvings: u8,
    /// Of a fingerprint, in the first table. Those bits are never all zero.
    first_width: u8,
}

impl Shape {
    pub fn first(capacity: u64, error_rate: f64, grows: bool) -> Self {
        let (entries, per_buckets) = FULL_LOAD;
        let buckets = (capacity * per_buckets).div_ceil(entries) + 1;
        let allowed = error_rate * if grows { FIRST_SHARE } else { 1.0 };
        let mut shape = Self {
            capacity,
            buckets,
            width: MIN_WIDTH,
            doublings: 0,
            halvings: (MAX_BUCKETS / buckets).ilog2() as u8,
            first_width: MIN_WIDTH as u8,
        };
        while shape.error_rate(capacity) > allowed {
            shape.width += 1;
            shape.first_width += 1;
        }
        shape
    }

    /// The table after these, which is `2^doublings` times the last. `None` once the rate is spent,
    /// which takes more memory than a machine has.
    pub fn next(
        shapes: impl Iterator<Item = Self>,
        error_rate: f64,
        doublings: u8,
    ) -> Option<Self> {
        let (unspent, last) = shapes.fold((error_rate, None), |(unspent, _), shape| {
            (unspent - shape.error_rate(shape.capacity), Some(shape))
        });
        let mut shape = last?.doubled(doublings);
        while shape.width <= MAX_WIDTH && shape.error_rate(shape.capacity) > unspent * LATER_SHARE {
            shape.width += 1;
        }
        (shape.width <= MAX_WIDTH).then_some(shape)
    }

    /// It stops at the finest table.
    #[inline(always)]
    fn doubled(self, times: u8) -> Self {
        let times = times.min(self.halvings);
        Self {
            capacity: self.capacity << times,
            buckets: self.buckets << times,
            doublings: self.doublings + times,
            halvings: self.halvings - times,
            ..self
        }
    }

    /// An entry answers for one fingerprint in two buckets.
    pub fn error_rate(&self, entries: u64) -> f64 {
        2.0 * entries as f64 / self.buckets as f64 / self.fingerprints() as f64
    }

    pub fn bytes(&self) -> u64 {
        Slots::length(self.buckets, self.width)
    }

    /// Filters are made by the million, and many get only a few items. So a first table of this
    /// size has no array until it needs one.
    pub fn starts_bare(&self) -> bool {
        self.doublings == 0 && (256..=4096).contains(&self.bytes())
    }

    /// From two independent hashes of an item. Any table of a filter gives the same.
    #[inline(always)]
    pub fn hash(&self, position: u64, fingerprint: u64) -> Hash {
        let finest = Self {
            width: MAX_WIDTH,
            ..self.doubled(self.halvings)
        };
        let fingerprint = scale(fingerprint, finest.fingerprints()) + finest.least_fingerprint();
        Hash(finest.probe_at(scale(position, finest.buckets), fingerprint))
    }

    #[inline(always)]
    pub fn probe(&self, Hash(finest): Hash) -> Probe {
        Probe {
            bucket: finest.bucket >> self.halvings,
            partner: finest.partner >> self.halvings,
            fingerprint: finest.fingerprint >> (MAX_WIDTH - self.width),
        }
    }

    /// Stands for an entry of this table in the older ones, which drop the bits that it lacks.
    pub fn lengthen(&self, probe: Probe) -> Hash {
        Hash(Probe {
            bucket: probe.bucket << self.halvings,
            partner: probe.partner << self.halvings,
            fingerprint: probe.fingerprint << (MAX_WIDTH - self.width),
        })
    }

    /// The partner's partner is the bucket again. The first table's part of the bucket's number is
    /// reflected, which works for any number of buckets, and the bits below it are flipped.
    #[inline(always)]
    pub fn probe_at(&self, bucket: u64, fingerprint: u64) -> Probe {
        let mixed = mix(fingerprint >> (self.width - u32::from(self.first_width)));
        let first_buckets = self.buckets >> self.doublings;
        let mirror = ((scale(mixed, first_buckets) + 1) << self.doublings) - 1;
        let (reflected, is_below_zero) = mirror.overflowing_sub(bucket);
        let wrap = std::hint::select_unpredictable(is_below_zero, self.buckets, 0);
        let flips = (mixed & 0xffff_ffff) << self.doublings >> 32;
        Probe {
            bucket,
            partner: reflected.wrapping_add(wrap) ^ flips,
            fingerprint,
        }
    }

    #[inline(always)]
    fn least_fingerprint(&self) -> u64 {
        1 << (self.width - u32::from(self.first_width))
    }

    /// How many different ones there are.
    #[inline(always)]
    fn fingerprints(&self) -> u64 {
        (1 << self.width) - self.least_fingerprint()
    }
}

/// Takes a hash to below `range`. Doubling the range adds one low bit to the result.
#[inline(always)]
pub fn scale(hash: u64, range: u64) -> u64 {
    ((u128::from(hash) * u128::from(range)) >> 64) as u64
}

#[inline(always)]
pub fn mix(number: u64) -> u64 {
    let once = number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (once ^ once >> 32).wrapping_mul(0xc6a4_a793_5bd1_e995)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As many tables as the rate allows.
    fn chain(capacity: u64, rate: f64, doublings: u8) -> Vec<Shape> {
        let mut shapes = vec![Shape::first(capacity, rate, true)];
        while let Some(next) = Shape::next(shapes.iter().copied(), rate, doublings) {
            shapes.push(next);
        }
        shapes
    }

    #[test]
    fn the_rate_holds_for_hundreds_of_billions_of_items() {
        for rate in [0.25, 0.1, 0.01, 1e-6, 1e-12] {
            for capacity in [1, 10, 1024, 10_000_000, 1 << 33] {
                let shapes = chain(capacity, rate, 1);
                let spent: f64 = shapes.iter().map(|s| s.error_rate(s.capacity)).sum();
                assert!(spent <= rate * (1.0 + 1e-12), "{capacity} at {rate}");
                assert!(shapes.iter().map(|s| s.capacity).sum::<u64>() > 1 << 38);
            }
        }
    }

    #[test]
    fn an_entry_alone_gives_its_partner_and_its_place_in_older_tables() {
        let mut random = fastrand::Rng::with_seed(2);
        for (capacity, doublings) in [(1, 1), (10, 1), (1000, 3), (12_345_678, 15)] {
            let shapes = chain(capacity, 0.01, doublings);
            for _ in 0..20_000 {
                let place = random.usize(..40);
                let (older, newer) = (shapes[random.usize(..=place)], shapes[place]);
                let hash = shapes[0].hash(random.u64(..), random.u64(..));
                let long = newer.probe(hash);
                assert_eq!(older.probe(newer.lengthen(long)), older.probe(hash));
                assert!(long.partner < newer.buckets && long.fingerprint >> newer.width == 0);
                let back = newer.probe_at(long.partner, long.fingerprint);
                assert_eq!(back.partner, long.bucket);
            }
        }
    }
}
