//! The hot loops. Items go through in groups, so that their cache misses overlap.

use arrayvec::ArrayVec;
use bloomrange_base::prefetch;
use multiversion::multiversion;

use crate::hash::{Hash, Hashing};
use crate::layout::Layout;
use crate::link::Link;

/// The most items that are worked on together.
pub const GROUP: usize = 128;
/// How many cache lines an insertion prefetches ahead of the one that it is setting.
const LINES_AHEAD: usize = 64;
/// A lone item prefetches so many of each link's lines before it tests any.
const STEPS_AT_ONCE: u32 = 4;

pub trait Links<'a, L: 'a>: Iterator<Item = &'a Link<L>> + Clone {}

impl<'a, L: 'a, I: Iterator<Item = &'a Link<L>> + Clone> Links<'a, L> for I {}

/// Writes to `found` whether one of the links holds each item.
#[inline(always)]
pub fn contains<'a, L: Layout>(
    links: impl Links<'a, L>,
    items: &[impl AsRef<[u8]>],
    found: &mut [bool],
) {
    match (items, found) {
        ([item], [found]) => *found = contains_one(links, item.as_ref()),
        (items, found) => contains_many(links, items, found),
    }
}

/// Adds up to a group of items, in order, to `newest`, unless it or `older` holds them. Writes to
/// `present` whether any of the links did. Stops at the first new item that a full link has no
/// room for, and returns how many came before it.
#[inline(always)]
pub fn add<'a, 'b, L: Layout>(
    newest: &mut Link<L>,
    older: impl Links<'a, L>,
    others: impl Links<'b, L>,
    items: &[impl AsRef<[u8]>],
    present: &mut [bool],
) -> usize {
    match (items, present) {
        ([item], [present]) => {
            let held = add_one(newest, older, others, item.as_ref());
            *present = held == Some(true);
            held.is_some().into()
        }
        (items, present) => add_many(newest, older, others, items, present),
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+bmi2", "x86_64+avx2+bmi2"))]
fn contains_one<'a, L: Layout>(links: impl Links<'a, L>, item: &[u8]) -> bool {
    let hash = hashing(links.clone()).hash(item);
    prefetch_links(links.clone(), hash);
    any_holds(links, hash)
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+bmi2", "x86_64+avx2+bmi2"))]
fn add_one<'a, 'b, L: Layout>(
    newest: &mut Link<L>,
    older: impl Links<'a, L>,
    others: impl Links<'b, L>,
    item: &[u8],
) -> Option<bool> {
    let hash = hashing_for_add(newest, older.clone(), others.clone()).hash(item);
    let layout = newest.plan.layout;
    prefetch_steps(layout, newest.bytes(), hash, layout.steps());
    prefetch_links(older.clone(), hash);
    prefetch_links(others.clone(), hash);
    if any_holds(older, hash) {
        return Some(true);
    }
    let mut room = newest.room();
    let held = insert(layout, newest.bytes_mut(), hash, &mut room)?;
    newest.items += u64::from(!held);
    Some(held || any_holds(others, hash))
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+bmi2", "x86_64+avx2+bmi2"))]
fn contains_many<'a, L: Layout>(
    links: impl Links<'a, L>,
    items: &[impl AsRef<[u8]>],
    found: &mut [bool],
) {
    found.fill(false);
    let hashing = hashing(links.clone());
    let mut rest = links;
    let Some(first) = rest.next() else { return };
    let (layout, bytes) = (first.plan.layout, first.bytes());
    for (items, found) in items.chunks(GROUP).zip(found.chunks_mut(GROUP)) {
        let mut hashes = ArrayVec::<Hash, GROUP>::new();
        let mut probes = Probes::<L>::new();
        for (place, item) in items.iter().enumerate() {
            let hash = hashing.hash(item.as_ref());
            // Memory can work on the first lines while the rest of the group is hashed.
            probes.push((place as u8, prefetch_step(layout, bytes, hash, 0)));
            hashes.push(hash);
        }
        finish_search(first, &mut probes, &hashes, found);
        find(rest.clone(), &hashes, found);
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+bmi2", "x86_64+avx2+bmi2"))]
fn add_many<'a, 'b, L: Layout>(
    newest: &mut Link<L>,
    older: impl Links<'a, L>,
    others: impl Links<'b, L>,
    items: &[impl AsRef<[u8]>],
    present: &mut [bool],
) -> usize {
    let hashing = hashing_for_add(newest, older.clone(), others.clone());
    let (layout, room_before) = (newest.plan.layout, newest.room());
    let (bytes, mut room) = (newest.bytes_mut(), room_before);
    let ahead = LINES_AHEAD.div_ceil(layout.steps() as usize);
    let mut hashes = ArrayVec::<Hash, GROUP>::new();
    for item in items {
        let hash = hashing.hash(item.as_ref());
        if hashes.len() < ahead {
            prefetch_steps(layout, bytes, hash, layout.steps());
        }
        hashes.push(hash);
    }
    present.fill(false);
    find(older, &hashes, present);

    let mut taken = 0;
    for (&hash, present) in hashes.iter().zip(&mut *present) {
        if let Some(&later) = hashes.get(taken + ahead) {
            prefetch_steps(layout, bytes, later, layout.steps());
        }
        if !*present {
            let Some(held) = insert(layout, bytes, hash, &mut room) else {
                break;
            };
            *present = held;
        }
        taken += 1;
    }
    newest.items += room_before - room;
    find(others, &hashes[..taken], &mut present[..taken]);
    taken
}

#[inline(always)]
fn hashing<'a, L: Layout>(links: impl Links<'a, L>) -> Hashing {
    links
        .map(|link| link.plan.layout.hashing())
        .fold(Hashing::Once, Hashing::max)
}

#[inline(always)]
fn hashing_for_add<'a, 'b, L: Layout>(
    newest: &Link<L>,
    older: impl Links<'a, L>,
    others: impl Links<'b, L>,
) -> Hashing {
    newest
        .plan
        .layout
        .hashing()
        .max(hashing(older))
        .max(hashing(others))
}

/// Starts fetching the step's cache line.
#[inline(always)]
fn prefetch_step<L: Layout>(layout: L, bytes: &[u8], hash: Hash, step: u32) -> L::Probe {
    let probe = layout.probe(hash, step);
    prefetch(bytes, L::offset(probe));
    probe
}

#[inline(always)]
fn prefetch_steps<L: Layout>(layout: L, bytes: &[u8], hash: Hash, steps: u32) {
    for step in 0..steps {
        prefetch_step(layout, bytes, hash, step);
    }
}

#[inline(always)]
fn prefetch_links<'a, L: Layout>(links: impl Links<'a, L>, hash: Hash) {
    for link in links {
        let layout = link.plan.layout;
        prefetch_steps(
            layout,
            link.bytes(),
            hash,
            layout.steps().min(STEPS_AT_ONCE),
        );
    }
}

// `holds` and `any_holds` are plain loops: a closure might be compiled without the vector
// instructions that `multiversion` chose.
#[inline(always)]
fn holds<L: Layout>(layout: L, bytes: &[u8], hash: Hash) -> bool {
    for step in 0..layout.steps() {
        if !layout.test(bytes, layout.probe(hash, step)) {
            return false;
        }
    }
    true
}

#[inline(always)]
fn any_holds<'a, L: Layout>(links: impl Links<'a, L>, hash: Hash) -> bool {
    for link in links {
        if holds(link.plan.layout, link.bytes(), hash) {
            return true;
        }
    }
    false
}

/// Whether the item was there before, or `None` if it was not and there is no room.
#[inline(always)]
fn insert<L: Layout>(layout: L, bytes: &mut [u8], hash: Hash, room: &mut u64) -> Option<bool> {
    if *room == 0 {
        return holds(layout, bytes, hash).then_some(true);
    }
    let mut held = true;
    for step in 0..layout.steps() {
        held &= layout.set(bytes, layout.probe(hash, step));
    }
    *room -= u64::from(!held);
    Some(held)
}

/// Sets `found` for each item of a group that one of the links holds. Items found already are
/// skipped.
#[inline(always)]
fn find<'a, L: Layout>(links: impl Links<'a, L>, hashes: &[Hash], found: &mut [bool]) {
    let (mut sought, mut is_stale) = (Places::NONE, true);
    let mut probes = Probes::<L>::new();
    for link in links {
        if is_stale {
            sought.set((0..).zip(found.iter().map(|found| !found)));
        }
        prefetch_group(link, &sought, hashes, 0, &mut probes);
        is_stale = finish_search(link, &mut probes, hashes, found);
    }
}

/// Probes whose lines are on their way, each with its item's place in the group.
type Probes<L> = ArrayVec<(u8, <L as Layout>::Probe), GROUP>;

#[inline(always)]
fn prefetch_group<L: Layout>(
    link: &Link<L>,
    places: &Places,
    hashes: &[Hash],
    step: u32,
    probes: &mut Probes<L>,
) {
    let (layout, bytes) = (link.plan.layout, link.bytes());
    probes.clear();
    probes.extend(places.as_slice().iter().map(
        #[inline(always)]
        |&place| {
            (
                place,
                prefetch_step(layout, bytes, hashes[usize::from(place)], step),
            )
        },
    ));
}

/// Goes on from the probes of the link's first step, and returns whether it found any item. Nearly
/// all absent items fail that step, so later lines are fetched only for the rest.
#[inline(always)]
fn finish_search<L: Layout>(
    link: &Link<L>,
    probes: &mut Probes<L>,
    hashes: &[Hash],
    found: &mut [bool],
) -> bool {
    let (layout, bytes) = (link.plan.layout, link.bytes());
    let mut passing = Places::NONE;
    for step in 1..layout.steps() {
        passing.set(probes.iter().map(
            #[inline(always)]
            |&(place, probe)| (place, layout.test(bytes, probe)),
        ));
        if passing.length == 0 {
            return false;
        }
        prefetch_group(link, &passing, hashes, step, probes);
    }
    let mut any = false;
    for &(place, probe) in probes.iter() {
        let passed = layout.test(bytes, probe);
        found[usize::from(place)] = passed;
        any |= passed;
    }
    any
}

/// Some of the places in a group.
#[derive(Clone, Copy)]
struct Places {
    places: [u8; GROUP],
    length: usize,
}

impl Places {
    const NONE: Self = Self {
        places: [0; GROUP],
        length: 0,
    };

    /// Keeps the places marked true, with no branch on marks that no processor could predict.
    #[inline(always)]
    fn set(&mut self, marked: impl Iterator<Item = (u8, bool)>) {
        let mut length = 0;
        for (place, is_kept) in marked {
            self.places[length % GROUP] = place;
            length += usize::from(is_kept);
        }
        self.length = length;
    }

    #[inline(always)]
    fn as_slice(&self) -> &[u8] {
        &self.places[..self.length]
    }
}
