//! Buckets of four slots, packed end to end, lowest bit first. A slot of 0 is free.

use std::hint::select_unpredictable;

use bloomrange_base::prefetch;

pub const BUCKET_SLOTS: u32 = 4;
/// One unaligned read of eight bytes holds a slot of this width, wherever in a byte it starts.
pub const MAX_WIDTH: u32 = 57;
/// Up to this width, one read holds a whole bucket, and its slots are compared at once.
const NARROW: u32 = 16;
/// They let the last slot be read like any other.
const SPARE_BYTES: u64 = 7;

/// A fingerprint and its two buckets in one table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Probe {
    pub bucket: u64,
    pub partner: u64,
    pub fingerprint: u64,
}

pub struct Slots {
    pub bytes: Box<[u8]>,
    width: u32,
    /// The lowest bit of each slot of a narrow bucket.
    lows: u64,
    /// And the highest.
    highs: u64,
}

/// Some slots of one bucket, a bit for each. An earlier slot has a lower bit.
#[derive(Clone, Copy)]
pub struct Matches(pub u64);

/// A slot, as the number of its first bit.
#[derive(Clone, Copy)]
pub struct Slot(u64);

impl Slots {
    pub fn length(buckets: u64, width: u32) -> u64 {
        (buckets * u64::from(BUCKET_SLOTS * width)).div_ceil(8) + SPARE_BYTES
    }

    /// With no bytes, every slot reads as free, and none can be filled.
    pub fn new(bytes: Box<[u8]>, width: u32) -> Self {
        let lows = (0..BUCKET_SLOTS).fold(0, |lows, _| lows << width | 1);
        Self {
            bytes,
            width,
            lows,
            highs: lows << (width - 1),
        }
    }

    /// Leaves these with no bytes.
    #[inline(always)]
    pub fn take(&mut self) -> Self {
        let bytes = std::mem::take(&mut self.bytes);
        Self { bytes, ..*self }
    }

    #[inline(always)]
    pub fn slot(&self, bucket: u64, place: u32) -> Slot {
        Slot((bucket * u64::from(BUCKET_SLOTS) + u64::from(place)) * u64::from(self.width))
    }

    /// A bucket may cross into a second cache line.
    #[inline(always)]
    pub fn prefetch(&self, bucket: u64) {
        let start = (self.slot(bucket, 0).0 / 8) as usize;
        let last_read = (BUCKET_SLOTS - 1) * self.width / 8 * u32::from(self.width > NARROW);
        prefetch(&self.bytes, start);
        prefetch(&self.bytes, start + last_read as usize + 7);
    }

    /// The slots that hold this value.
    #[inline(always)]
    pub fn matches(&self, bucket: u64, value: u64) -> Matches {
        if self.width <= NARROW {
            // Adding ones to all but its top bit carries into that bit, unless a slot is zero.
            let differences = self.bits_from(self.slot(bucket, 0)) ^ (value * self.lows);
            let rest = self.highs - self.lows;
            return Matches(!(((differences & rest) + rest) | differences) & self.highs);
        }
        Matches((0..BUCKET_SLOTS).fold(0, |matches, place| {
            matches | u64::from(self.get(self.slot(bucket, place)) == value) << place
        }))
    }

    #[inline(always)]
    pub fn matches_in_both(&self, probe: Probe, value: u64) -> (Matches, Matches) {
        (
            self.matches(probe.bucket, value),
            self.matches(probe.partner, value),
        )
    }

    #[inline(always)]
    pub fn holds(&self, probe: Probe) -> bool {
        let (here, there) = self.matches_in_both(probe, probe.fingerprint);
        here.0 | there.0 != 0
    }

    /// Takes the earlier free slot of the two buckets, which keeps them even and evictions rare.
    #[inline(always)]
    pub fn place(&mut self, probe: Probe) -> bool {
        let (Matches(here), Matches(there)) = self.matches_in_both(probe, 0);
        if here | there == 0 {
            return false;
        }
        let either = here | there;
        let earliest = either & either.wrapping_neg();
        let bucket = select_unpredictable(here & earliest != 0, probe.bucket, probe.partner);
        self.toggle(self.first(bucket, Matches(earliest)), probe.fingerprint);
        true
    }

    /// The first of these, of which there must be one.
    #[inline(always)]
    pub fn first(&self, bucket: u64, matches: Matches) -> Slot {
        let bit = matches.0.trailing_zeros();
        if self.width <= NARROW {
            Slot(self.slot(bucket, 0).0 + u64::from(bit + 1 - self.width))
        } else {
            self.slot(bucket, bit)
        }
    }

    #[inline(always)]
    pub fn get(&self, slot: Slot) -> u64 {
        self.bits_from(slot) & ((1 << self.width) - 1)
    }

    /// Fills a free slot with the value, or frees a slot that holds it.
    #[inline(always)]
    pub fn toggle(&mut self, Slot(bit): Slot, value: u64) {
        let word = self.word(bit) ^ value << (bit % 8);
        let start = (bit / 8) as usize;
        self.bytes[start..start + 8].copy_from_slice(&word.to_le_bytes());
    }

    #[inline(always)]
    fn bits_from(&self, Slot(bit): Slot) -> u64 {
        self.word(bit) >> (bit % 8)
    }

    #[inline(always)]
    fn word(&self, bit: u64) -> u64 {
        let start = (bit / 8) as usize;
        let bytes = self.bytes.get(start..start + 8);
        bytes.map_or(0, |bytes| {
            u64::from_le_bytes(bytemuck::pod_read_unaligned(bytes))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packed_slots_agree_with_a_plain_array_at_every_width() {
        let mut random = fastrand::Rng::with_seed(1);
        for width in 7..=MAX_WIDTH {
            let bytes = vec![0; Slots::length(5, width) as usize];
            let (mut slots, mut plain) = (Slots::new(bytes.into(), width), [[0; 4]; 5]);
            let values = [0, 1, 2, 1 << (width - 1), (1 << width) - 1];
            for _ in 0..2000 {
                let bucket = random.u64(..5);
                let [old, new] = [(); 2].map(|()| values[random.usize(..values.len())]);
                let (matches, row) = (slots.matches(bucket, old), &mut plain[bucket as usize]);
                let expected = row.iter().filter(|&&value| value == old).count();
                assert_eq!(matches.0.count_ones() as usize, expected, "width {width}");
                if let Some(place) = row.iter().position(|&value| value == old) {
                    row[place] = new;
                    slots.toggle(slots.first(bucket, matches), old ^ new);
                    assert_eq!(slots.get(slots.slot(bucket, place as u32)), new);
                }
            }
        }
    }
}
