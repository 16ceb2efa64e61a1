//! The obvious table, and random input, to check the real one against.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use bloomrange_base::Chunk;
use bloomrange_iptable::{Address, CLIENT, Counts, Entry, Family, Field, Range, Stored, Table};
use fastrand::Rng;

pub type Record = Vec<(Vec<u8>, Vec<u8>)>;
pub type Item = (Range, Option<u64>, Record);

#[derive(Clone, Default)]
pub struct Naive(pub BTreeMap<Range, (Option<u64>, Record)>);

pub fn is_live(expiry: Option<u64>, now: u64) -> bool {
    expiry.is_none_or(|expiry| expiry > now)
}

impl Naive {
    pub fn items(&self) -> Vec<Item> {
        self.0
            .iter()
            .map(|(&range, (expiry, record))| (range, *expiry, record.clone()))
            .collect()
    }

    pub fn matches(&self, address: Address, now: u64) -> Vec<Item> {
        let found = self
            .0
            .iter()
            .filter(|(range, held)| range.contains(address) && is_live(held.0, now));
        let mut found: Vec<Item> = found
            .map(|(&range, held)| (range, held.0, held.1.clone()))
            .collect();
        found.sort_by_key(|(range, ..)| {
            (
                range.last_bits() - range.first_bits(),
                Reverse(range.first_bits()),
            )
        });
        found
    }

    pub fn within(&self, outer: Range) -> Vec<Item> {
        let start = Range::from_bits(outer.family(), outer.first_bits(), outer.first_bits());
        let starting = self
            .0
            .range(start.unwrap()..)
            .take_while(|(range, _)| range.overlaps(outer));
        let inside = starting.filter(|(range, _)| range.last_bits() <= outer.last_bits());
        inside
            .map(|(&range, held)| (range, held.0, held.1.clone()))
            .collect()
    }

    /// The most unexpired ranges that hold any one address of `within`.
    pub fn depth(&self, within: Range, now: u64) -> usize {
        let live = self
            .0
            .iter()
            .filter(|(range, held)| range.overlaps(within) && is_live(held.0, now));
        let live: Vec<_> = live
            .map(|(range, _)| range.first_bits()..=range.last_bits())
            .collect();
        let starts = live
            .iter()
            .map(|range| within.first_bits().max(*range.start()));
        starts
            .map(|start| live.iter().filter(|range| range.contains(&start)).count())
            .max()
            .unwrap_or(0)
    }

    pub fn assert_same(&self, table: &Table, now: u64) {
        assert_eq!(items(table), self.items());
        let mut counts = Counts::default();
        for (range, &(expiry, _)) in &self.0 {
            counts.expiring += u64::from(expiry > Some(now));
            *match range.family() {
                _ if !is_live(expiry, now) => &mut counts.expired,
                Family::V4 => &mut counts.ipv4,
                Family::V6 => &mut counts.ipv6,
            } += 1;
        }
        assert_eq!(table.counts(now), counts);
        let expiries = self.0.values().filter_map(|(expiry, _)| *expiry);
        assert_eq!(table.next_expiry(), expiries.min());
        let records: BTreeSet<_> = self.0.values().map(|(_, record)| record).collect();
        assert_eq!(table.distinct_records(), records.len());
        let names: BTreeSet<_> = records
            .into_iter()
            .flatten()
            .map(|(name, _)| &name[..])
            .collect();
        assert_eq!(table.field_names(), Vec::from_iter(names));
    }
}

pub fn item(entry: Entry<'_>) -> Item {
    let record = entry
        .fields
        .map(|(name, value)| (name.to_vec(), value.to_vec()));
    (entry.range, entry.expires_at, record.collect())
}

pub fn items(table: &Table) -> Vec<Item> {
    table.entries_after(None).map(item).collect()
}

pub fn borrowed(record: &Record) -> Vec<Field<'_>> {
    record
        .iter()
        .map(|(name, value)| (&name[..], &value[..]))
        .collect()
}

pub fn load(chunks: impl IntoIterator<Item = Chunk>) -> Stored {
    let mut chunks = chunks.into_iter();
    let first = chunks.next().unwrap();
    let mut stored = Stored::from_first_chunk(Some(first.cursor), &first.data, &CLIENT).unwrap();
    for chunk in chunks {
        stored
            .load_chunk(Some(chunk.cursor), &chunk.data, &CLIENT)
            .unwrap();
    }
    stored
}

/// Ranges on a grid of `cells` steps, at the bottom, middle and top of both families. Each seed has
/// its own mix of step sizes, so leaves of every shape turn up.
pub struct Source {
    pub random: Rng,
    cells: u128,
    longest: u128,
    shifts: [u32; 2],
    records: u32,
}

impl Source {
    pub fn new(seed: u64, cells: u128, longest: u128) -> Self {
        let mut random = Rng::with_seed(seed);
        let shifts = [(); 2].map(|()| random.choice([0, 0, 3, 8, 40, 63, 64, 80, 108]).unwrap());
        let records = random.choice([1, 20, 1_000_000]).unwrap();
        Self {
            random,
            cells,
            longest,
            shifts,
            records,
        }
    }

    pub fn range(&mut self) -> Range {
        let random = &mut self.random;
        let family = random.choice(Family::BOTH).unwrap();
        if random.u32(..500) == 0 {
            return Range::from_bits(family, random.u128(..2), family.highest()).unwrap();
        }
        let shift = self.shifts[usize::from(random.u32(..40) == 0)] % (family.width() - 19);
        let cell = random.u128(..self.cells);
        let end = self.cells.min(cell + random.u128(1..=self.longest));
        let top = family.highest() - ((self.cells << shift) - 1);
        let origin = random.choice([0, 1 << (family.width() - 2), top]).unwrap();
        Range::from_bits(
            family,
            origin + (cell << shift),
            origin + ((end << shift) - 1),
        )
        .unwrap()
    }

    /// At or next to an end of the range.
    pub fn address_near(&mut self, range: Range) -> Address {
        let (first, last) = (range.first_bits(), range.last_bits());
        let bits = self
            .random
            .choice([first.wrapping_sub(1), first, last, last.wrapping_add(1)])
            .unwrap();
        match range.family() {
            Family::V4 => Address::v4(bits as u32),
            Family::V6 => Address::v6(bits),
        }
    }

    pub fn expiry(&mut self, now: u64) -> Option<u64> {
        match self.random.u32(..100) {
            0 => Some(bloomrange_iptable::MAX_EXPIRY),
            1 => Some(0),
            2..50 => Some(now + self.random.u64(..3000)),
            _ => None,
        }
    }

    pub fn record(&mut self) -> Record {
        let mut random = Rng::with_seed(self.random.u32(..self.records).into());
        let mut names = ["", "a", "b", "city", &format!("rare{}", random.u8(..))].map(Vec::from);
        random.shuffle(&mut names);
        let count = random.usize(..5);
        let mut value = || {
            (0..random.choice([0, 2, 9, 70, 130]).unwrap())
                .map(|_| random.u8(..))
                .collect()
        };
        names
            .into_iter()
            .take(count)
            .map(|name| (name, value()))
            .collect()
    }
}
