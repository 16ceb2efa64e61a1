//! The hot loops. Items go through in groups, so that their cache misses overlap.

use arrayvec::ArrayVec;
use bloomrange_base::Limit;

use super::layout::{Adding, HashOf, Layout, Outcome, Refusal, Table};

const GROUP: usize = 128;
/// How many of the newest tables are fetched at once for one item. Older ones are smaller.
const TABLES_AT_ONCE: usize = 4;

pub fn contains<L: Layout>(filter: &L, items: &[impl AsRef<[u8]>], found: &mut [bool]) {
    if let ([item], [found]) = (items, &mut *found) {
        *found = holds(filter, fetch(filter, item.as_ref()));
        return;
    }
    for (items, found) in items.chunks(GROUP).zip(found.chunks_mut(GROUP)) {
        search_group(filter, items, found);
    }
}

/// Asks each table in turn about the items that no newer table holds.
#[inline(always)]
fn search_group<L: Layout>(filter: &L, items: &[impl AsRef<[u8]>], found: &mut [bool]) {
    let Some((newest, older)) = filter.tables().split_last() else {
        return;
    };
    let mut hashes = ArrayVec::<_, GROUP>::new();
    let mut probes = ArrayVec::<_, GROUP>::new();
    for item in items {
        let hash = filter.hash(item.as_ref());
        probes.push(ask(newest, hash));
        hashes.push(hash);
    }
    for (&probe, found) in probes.iter().zip(&mut *found) {
        *found = newest.holds(probe);
    }
    let mut places = [0_u8; GROUP];
    for table in older.iter().rev() {
        // No branch here: whether an item was found is not predictable.
        let mut sought = 0;
        for (place, &found) in found.iter().enumerate() {
            places[sought % GROUP] = place as u8;
            sought += usize::from(!found);
        }
        let places = places[..sought].iter().map(|&place| usize::from(place));
        probes.clear();
        probes.extend(places.clone().map(|place| ask(table, hashes[place])));
        for (place, &probe) in places.zip(&probes) {
            found[place] = table.holds(probe);
        }
    }
}

/// Adds the items in order, and returns why the first refused one was.
pub fn add<L: Layout>(
    filter: &mut L,
    items: &[impl AsRef<[u8]>],
    rules: Adding,
    limit: &impl Limit,
    outcomes: &mut [Outcome],
) -> Option<Refusal> {
    let mut first_refusal = None;
    for (items, outcomes) in items.chunks(GROUP).zip(outcomes.chunks_mut(GROUP)) {
        let mut hashes = ArrayVec::<_, GROUP>::new();
        let target = filter.target();
        for item in items {
            hashes.push(if rules.only_new {
                fetch(filter, item.as_ref())
            } else {
                let hash = filter.hash(item.as_ref());
                ask(target, hash);
                hash
            });
        }
        if hashes.len() > 1 {
            target.prefetch_evictions(&hashes);
        }
        let mut place = 0;
        while place < hashes.len() {
            if !rules.only_new {
                let run = filter.add_run(&hashes[place..]);
                outcomes[place..][..run].fill(Outcome::Added);
                place += run;
            }
            let Some(&hash) = hashes.get(place) else {
                break;
            };
            outcomes[place] = if rules.only_new && holds(filter, hash) {
                Outcome::Present
            } else if let Err(refusal) = filter.add(hash, rules, limit) {
                first_refusal.get_or_insert(refusal);
                Outcome::Refused
            } else {
                Outcome::Added
            };
            place += 1;
        }
    }
    first_refusal
}

pub fn count<L: Layout>(filter: &L, item: &[u8]) -> u64 {
    let hash = fetch(filter, item);
    (filter.tables().iter())
        .map(|table| table.count(table.probe(hash)))
        .fold(0, u64::saturating_add)
}

/// Hashes the item, and starts fetching its buckets.
#[inline(always)]
pub fn fetch<L: Layout>(filter: &L, item: &[u8]) -> HashOf<L> {
    let hash = filter.hash(item);
    for table in filter.tables().iter().rev().take(TABLES_AT_ONCE) {
        ask(table, hash);
    }
    hash
}

#[inline(always)]
fn ask<T: Table>(table: &T, hash: T::Hash) -> T::Probe {
    let probe = table.probe(hash);
    table.prefetch(probe);
    probe
}

#[inline(always)]
fn holds<L: Layout>(filter: &L, hash: HashOf<L>) -> bool {
    (filter.tables().iter().rev()).any(|table| table.holds(table.probe(hash)))
}
