//! One table. It takes its whole capacity, whatever the items are.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use bloomrange_base::{NoMemory, zeroed};

use super::shape::{Hash, Shape, mix};
use super::slots::{BUCKET_SLOTS, Matches, Probe, Slot, Slots};
use crate::cuckoo::layout::{self, try_copy};

/// After so many evictions, the fingerprint in hand goes to the stash.
pub const MAX_EVICTIONS: u32 = 100;
/// After so many, a counter is worth its memory even for two copies.
const PATIENT_EVICTIONS: u32 = 16;
/// A full table makes one counter for so many entries, rather than let the filter grow. Copies of
/// more items than that take far less memory in the slots of a new table.
const ENTRIES_PER_COUNTER: u64 = 128;
/// An item with so many in slots gets a counter in any case, which makes room.
const MANY_COPIES: u64 = 3;
/// A bare table keeps so many entries in its stash, which is then one node.
const BARE_ENTRIES: usize = 10;
/// What a counter or a stashed entry takes, with its share of a B-tree that is two thirds full.
pub const RECORD_BYTES: u64 = 32;

/// All the items that a table cannot tell apart: a fingerprint and the lower of its two buckets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C, packed(4))]
pub struct Class {
    pub bucket: u32,
    pub fingerprint: u64,
}

impl From<Probe> for Class {
    fn from(probe: Probe) -> Self {
        Self {
            bucket: probe.bucket.min(probe.partner) as u32,
            fingerprint: probe.fingerprint,
        }
    }
}

/// The counters and the stash are B-trees because those never stop to rehash, and have one order.
pub struct Table {
    pub shape: Shape,
    pub slots: Slots,
    /// Fingerprints in slots and in the stash. They are what fills the table and spends its rate.
    pub entries: u64,
    /// Further copies. A class with a counter also has an entry, so lookups never come here.
    pub counters: BTreeMap<Class, u64>,
    /// Entries that found no slot. It is nearly always empty, unless the table is bare.
    pub stash: BTreeSet<Class>,
}

impl layout::Table for Table {
    type Hash = Hash;
    type Probe = Probe;

    #[inline(always)]
    fn probe(&self, hash: Hash) -> Probe {
        self.shape.probe(hash)
    }

    #[inline(always)]
    fn prefetch(&self, probe: Probe) {
        self.slots.prefetch(probe.bucket);
        self.slots.prefetch(probe.partner);
    }

    #[inline(always)]
    fn prefetch_evictions(&self, hashes: &[Hash]) {
        // In an emptier table they are too rare to look for.
        if self.room() > self.shape.capacity / 4 {
            return;
        }
        for probe in hashes.iter().map(|&hash| self.shape.probe(hash)) {
            if let (Matches(0), Matches(0)) = self.slots.matches_in_both(probe, 0) {
                for (_, resident) in self.residents(probe.bucket) {
                    (self.slots).prefetch(self.shape.probe_at(probe.bucket, resident).partner);
                }
            }
        }
    }

    #[inline(always)]
    fn holds(&self, probe: Probe) -> bool {
        self.slots.holds(probe) | (!self.stash.is_empty() && self.is_stashed(probe))
    }

    fn count(&self, probe: Probe) -> u64 {
        let entries = self.copies_in_slots(probe) + u64::from(self.is_stashed(probe));
        let counted = self.counters.get(&probe.into());
        counted.map_or(entries, |count| count.saturating_add(entries))
    }

    fn array(&mut self) -> &mut Box<[u8]> {
        &mut self.slots.bytes
    }
}

impl Table {
    pub fn new(shape: Shape) -> Result<Self, NoMemory> {
        let length = if shape.starts_bare() {
            0
        } else {
            shape.bytes()
        };
        Ok(Self {
            shape,
            slots: Slots::new(zeroed(length)?, shape.width),
            entries: 0,
            counters: BTreeMap::new(),
            stash: BTreeSet::new(),
        })
    }

    pub fn try_clone(&self) -> Option<Self> {
        Some(Self {
            slots: Slots::new(try_copy(&self.slots.bytes)?, self.shape.width),
            counters: self.counters.clone(),
            stash: self.stash.clone(),
            ..*self
        })
    }

    #[inline(always)]
    pub fn room(&self) -> u64 {
        self.shape.capacity - self.entries
    }

    #[inline(always)]
    pub fn is_bare(&self) -> bool {
        self.slots.bytes.is_empty()
    }

    /// What a bare table's array will take, beyond the stash that it then no longer needs.
    pub fn deferred_bytes(&self) -> u64 {
        let stash = self.stash.len() as u64 * RECORD_BYTES;
        u64::from(self.is_bare()) * self.shape.bytes().saturating_sub(stash)
    }

    /// Gives a bare table its array, which was admitted when the filter was made.
    pub fn furnish(&mut self) {
        self.slots.bytes = vec![0; self.shape.bytes() as usize].into();
        let entries = self.entries;
        for class in std::mem::take(&mut self.stash) {
            self.add_entry(self.shape.probe_at(class.bucket.into(), class.fingerprint));
        }
        self.entries = entries;
    }

    pub fn records(&self) -> u64 {
        (self.counters.len() + self.stash.len()) as u64
    }

    pub fn memory(&self) -> u64 {
        (size_of::<Self>() + self.slots.bytes.len()) as u64 + self.records() * RECORD_BYTES
    }

    /// Adds the first hashes while there is room, and each is new to its buckets and finds a free
    /// slot there. Returns how many it added.
    #[inline(never)]
    pub fn add_run(&mut self, hashes: &[Hash]) -> usize {
        if self.is_bare() {
            return 0;
        }
        // The compiler keeps a local's fields in registers, since no slot can be one of them.
        let (shape, mut slots) = (self.shape, self.slots.take());
        let fitting = hashes.iter().take(self.room() as usize);
        let run = (fitting.map(|&hash| shape.probe(hash)))
            .take_while(|&probe| !slots.holds(probe) && slots.place(probe))
            .count();
        self.slots = slots;
        self.entries += run as u64;
        run
    }

    /// The table must have room. Copies take slots while there are free ones, since those are paid
    /// for, and become a counter when they are in the way.
    pub fn add(&mut self, probe: Probe) {
        // A class with a counter has an entry too, so most adds need not search the counters.
        let may_be_counted = layout::Table::holds(self, probe);
        if may_be_counted && let Some(count) = self.counters.get_mut(&probe.into()) {
            *count = count.saturating_add(1);
        } else if !self.is_bare() {
            self.add_entry(probe);
        } else {
            self.add_to_stash(probe);
            if self.stash.len() > BARE_ENTRIES {
                self.furnish();
            }
        }
    }

    fn add_entry(&mut self, probe: Probe) {
        if self.slots.place(probe) {
            self.entries += 1;
        } else {
            self.evict(probe);
        }
    }

    pub fn is_counted(&self, probe: Probe) -> bool {
        layout::Table::holds(self, probe) && self.counters.contains_key(&probe.into())
    }

    pub fn can_count_when_full(&self, probe: Probe) -> bool {
        let has_spare = self.counters.len() as u64 <= self.shape.capacity / ENTRIES_PER_COUNTER;
        let frees_slots = self.copies_in_slots(probe) >= MANY_COPIES;
        has_spare && layout::Table::holds(self, probe) || frees_slots || self.is_counted(probe)
    }

    /// Adds copies of a class that has an entry. It keeps one slot, and needs no room.
    pub fn add_to_counter(&mut self, probe: Probe, copies: u64) {
        let folded = self.copies_in_slots(probe).saturating_sub(1);
        for _ in 0..folded {
            self.remove_from_slots(probe);
        }
        let count = self.counters.entry(probe.into()).or_default();
        *count = count.saturating_add(copies).saturating_add(folded);
    }

    /// Removes one copy. A class loses its last entry only after its counter.
    #[inline]
    pub fn remove(&mut self, probe: Probe) -> bool {
        if !layout::Table::holds(self, probe) {
            return false;
        }
        match self.counters.entry(probe.into()) {
            Entry::Occupied(mut count) if *count.get() > 1 => *count.get_mut() -= 1,
            Entry::Occupied(count) => drop(count.remove()),
            Entry::Vacant(_) if self.stash.remove(&probe.into()) => self.forget_entry(),
            Entry::Vacant(_) => self.remove_from_slots(probe),
        }
        true
    }

    /// Takes out an entry from the stash, or else from this bucket, with its counter's copies.
    pub fn take(&mut self, bucket: u64) -> Option<(Probe, u64)> {
        let (bucket, fingerprint) = match self.stash.pop_first() {
            Some(class) => (class.bucket.into(), class.fingerprint),
            None => {
                let (slot, fingerprint) = self.residents(bucket).find(|&(_, value)| value != 0)?;
                self.slots.toggle(slot, fingerprint);
                (bucket, fingerprint)
            }
        };
        self.forget_entry();
        let probe = self.shape.probe_at(bucket, fingerprint);
        Some((probe, self.counters.remove(&probe.into()).unwrap_or(0)))
    }

    /// Both of the probe's buckets are full. Each step looks at the partners of all four residents
    /// of one, whose cache misses overlap, and nearly always finds a free slot there.
    fn evict(&mut self, mut held: Probe) {
        for step in 0..MAX_EVICTIONS {
            let worth_a_counter = if step < PATIENT_EVICTIONS { 2 } else { 1 };
            if self.copies_in_slots(held) >= worth_a_counter {
                return self.add_to_counter(held, 1);
            }
            let residents: [_; BUCKET_SLOTS as usize] = std::array::from_fn(|place| {
                let slot = self.slots.slot(held.bucket, place as u32);
                let probe = self.shape.probe_at(held.bucket, self.slots.get(slot));
                (slot, probe, self.slots.matches(probe.partner, 0))
            });
            let movable = residents.iter().position(|(_, _, free)| free.0 != 0);
            let drawn = || mix(held.fingerprint ^ held.bucket << 24 ^ u64::from(step) << 56) >> 62;
            let (slot, evicted, free) = residents[movable.unwrap_or_else(|| drawn() as usize)];
            self.slots
                .toggle(slot, evicted.fingerprint ^ held.fingerprint);
            if movable.is_some() {
                let slot = self.slots.first(evicted.partner, free);
                self.slots.toggle(slot, evicted.fingerprint);
                self.entries += 1;
                return;
            }
            held = Probe {
                bucket: evicted.partner,
                partner: evicted.bucket,
                ..evicted
            };
        }
        self.add_to_stash(held);
    }

    fn add_to_stash(&mut self, probe: Probe) {
        if self.stash.insert(probe.into()) {
            self.entries += 1;
        } else {
            self.add_to_counter(probe, 1);
        }
    }

    fn remove_from_slots(&mut self, probe: Probe) {
        let slot = match self.slots.matches_in_both(probe, probe.fingerprint) {
            (Matches(0), there) => self.slots.first(probe.partner, there),
            (here, _) => self.slots.first(probe.bucket, here),
        };
        self.slots.toggle(slot, probe.fingerprint);
        self.forget_entry();
    }

    /// A loaded table's count is not checked against its slots, so it may be too low.
    fn forget_entry(&mut self) {
        self.entries = self.entries.saturating_sub(1);
    }

    fn residents(&self, bucket: u64) -> impl Iterator<Item = (Slot, u64)> {
        (0..BUCKET_SLOTS)
            .map(move |place| self.slots.slot(bucket, place))
            .map(|slot| (slot, self.slots.get(slot)))
    }

    #[inline]
    fn copies_in_slots(&self, probe: Probe) -> u64 {
        match self.slots.matches_in_both(probe, probe.fingerprint) {
            (Matches(0), Matches(0)) => 0,
            (here, _) if probe.bucket == probe.partner => here.0.count_ones().into(),
            (here, there) => (here.0.count_ones() + there.0.count_ones()).into(),
        }
    }

    #[inline(never)]
    fn is_stashed(&self, probe: Probe) -> bool {
        self.stash.contains(&probe.into())
    }
}
