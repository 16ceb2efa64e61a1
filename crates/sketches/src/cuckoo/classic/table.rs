//! One table: a power of two of buckets, each of one-byte slots. A slot of 0 is free.

use bloomrange_base::prefetch;
use murmur2::murmur64a;

use crate::cuckoo::layout;

pub const FINGERPRINTS: u64 = 255;
/// The most usual bucket size, which has a path without loops.
const PAIR: usize = 2;

#[derive(Clone, Copy)]
pub struct Hash {
    pub position: u64,
    pub fingerprint: u8,
}

/// The buckets are given as the offsets of their first slots.
#[derive(Clone, Copy)]
pub struct Probe {
    bucket: usize,
    partner: usize,
    fingerprint: u8,
}

impl Hash {
    #[inline(always)]
    pub fn of(item: &[u8]) -> Self {
        let position = murmur64a(item, 0);
        Self {
            position,
            fingerprint: (position % FINGERPRINTS + 1) as u8,
        }
    }
}

/// All that it takes to find an item's buckets.
#[derive(Clone, Copy)]
pub struct Locator {
    pub buckets: u64,
    pub bucket_size: usize,
}

impl Locator {
    #[inline]
    pub fn offsets(self, item: &[u8]) -> [usize; 2] {
        let probe = self.probe(Hash::of(item));
        [probe.bucket, probe.partner]
    }

    #[inline(always)]
    fn probe(self, hash: Hash) -> Probe {
        Probe {
            bucket: self.offset(hash.position),
            partner: self.offset(partner(hash.position, hash.fingerprint)),
            fingerprint: hash.fingerprint,
        }
    }

    #[inline(always)]
    fn offset(self, position: u64) -> usize {
        (position & (self.buckets - 1)) as usize * self.bucket_size
    }
}

pub struct Table {
    pub slots: Box<[u8]>,
    pub locator: Locator,
}

impl layout::Table for Table {
    type Hash = Hash;
    type Probe = Probe;

    #[inline(always)]
    fn probe(&self, hash: Hash) -> Probe {
        self.locator.probe(hash)
    }

    #[inline(always)]
    fn prefetch(&self, probe: Probe) {
        prefetch(&self.slots, probe.bucket);
        prefetch(&self.slots, probe.partner);
    }

    #[inline(always)]
    fn holds(&self, probe: Probe) -> bool {
        if self.locator.bucket_size == PAIR {
            return self.pair_matches(probe, probe.fingerprint) != 0;
        }
        self.search(probe, probe.fingerprint).is_some()
    }

    fn count(&self, probe: Probe) -> u64 {
        let copies = |offset| {
            let slots = self.bucket(offset).iter();
            slots.filter(|&&slot| slot == probe.fingerprint).count() as u64
        };
        copies(probe.bucket) + u64::from(probe.bucket != probe.partner) * copies(probe.partner)
    }

    fn array(&mut self) -> &mut Box<[u8]> {
        &mut self.slots
    }
}

#[inline(always)]
fn partner(position: u64, fingerprint: u8) -> u64 {
    position ^ (u64::from(fingerprint) * 0x5bd1_e995)
}

impl Table {
    /// Changes the first slot that holds `old`, looking in the bucket and then in its partner.
    #[inline(always)]
    pub fn replace(&mut self, hash: Hash, old: u8, new: u8) -> bool {
        let slot = self.search(layout::Table::probe(self, hash), old);
        slot.map(|slot| self.slots[slot] = new).is_some()
    }

    /// Makes room by moving fingerprints to their partner buckets, or changes nothing.
    pub fn evict(&mut self, hash: Hash, max_iterations: u16) -> bool {
        let (mut position, mut held) = (hash.position, hash.fingerprint);
        let places = (0..max_iterations).map({
            let size = self.locator.bucket_size as u16;
            move |step| usize::from(step % size)
        });
        for place in places.clone() {
            let slot = self.locator.offset(position) + place;
            std::mem::swap(&mut held, &mut self.slots[slot]);
            position = partner(position, held);
            if let Some(free) = self.search_bucket(self.locator.offset(position), 0) {
                self.slots[free] = held;
                return true;
            }
        }
        for place in places.rev() {
            position = partner(position, held);
            let slot = self.locator.offset(position) + place;
            std::mem::swap(&mut held, &mut self.slots[slot]);
        }
        false
    }

    /// Moves each fingerprint that has a free slot in an older table, and says whether all had.
    pub fn empty_into(&mut self, older: &mut [Self]) -> bool {
        const STRIDE: usize = 64;
        let mut is_emptied = true;
        for (start, slots) in (0..).step_by(STRIDE).zip(self.slots.chunks_mut(STRIDE)) {
            if slots == [0; STRIDE] {
                continue;
            }
            for (offset, slot) in (start..).zip(slots).filter(|(_, slot)| **slot != 0) {
                let hash = Hash {
                    position: (offset / self.locator.bucket_size) as u64,
                    fingerprint: *slot,
                };
                if older.iter_mut().any(|table| table.take_in(hash)) {
                    *slot = 0;
                } else {
                    is_emptied = false;
                }
            }
        }
        is_emptied
    }

    /// Compaction meets first buckets in order, so only a partner costs a cache miss.
    fn take_in(&mut self, hash: Hash) -> bool {
        let free = self.search_in_turn(layout::Table::probe(self, hash), 0);
        free.map(|slot| self.slots[slot] = hash.fingerprint)
            .is_some()
    }

    #[inline(always)]
    fn search(&self, probe: Probe, value: u8) -> Option<usize> {
        if self.locator.bucket_size == PAIR {
            let place = self.pair_matches(probe, value).trailing_zeros() as usize / 8;
            let bucket = std::hint::select_unpredictable(place < PAIR, probe.bucket, probe.partner);
            return (place < 2 * PAIR).then_some(bucket + place % PAIR);
        }
        self.search_in_turn(probe, value)
    }

    #[inline(always)]
    fn search_in_turn(&self, probe: Probe, value: u8) -> Option<usize> {
        (self.search_bucket(probe.bucket, value))
            .or_else(|| self.search_bucket(probe.partner, value))
    }

    /// The four slots as a byte each, of which the lowest that is not zero is the first match.
    #[inline(always)]
    fn pair_matches(&self, probe: Probe, value: u8) -> u32 {
        const ONES: u32 = 0x0101_0101;
        let pair = |offset: usize| {
            let bytes = bytemuck::pod_read_unaligned(&self.slots[offset..offset + PAIR]);
            u32::from(u16::from_le_bytes(bytes))
        };
        let differences =
            (pair(probe.bucket) | pair(probe.partner) << 16) ^ (u32::from(value) * ONES);
        differences.wrapping_sub(ONES) & !differences & ONES << 7
    }

    #[inline(always)]
    fn search_bucket(&self, offset: usize, value: u8) -> Option<usize> {
        let place = self.bucket(offset).iter().position(|&slot| slot == value);
        place.map(|place| offset + place)
    }

    #[inline(always)]
    fn bucket(&self, offset: usize) -> &[u8] {
        &self.slots[offset..offset + self.locator.bucket_size]
    }
}
