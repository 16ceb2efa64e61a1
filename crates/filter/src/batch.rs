//! The hot loops. Items go through in groups, so that their cache misses overlap.

use multiversion::multiversion;

use crate::cpu::prefetch;
use crate::hash::{Hash, Hashing};
use crate::layout::Layout;
use crate::link::Link;

/// The most items that these functions take at once. An index into a group fits a byte.
pub const GROUP: usize = 128;
/// A group this small cannot keep memory busy by itself, so it asks for all links' lines at once.
const FEW: usize = 4;
/// How many cache lines an insertion asks for ahead of the one that it is setting.
const LINES_AHEAD: usize = 48;

pub trait Links<'a, L: 'a>: Iterator<Item = &'a Link<L>> + Clone {}

impl<'a, L: 'a, I: Iterator<Item = &'a Link<L>> + Clone> Links<'a, L> for I {}

/// Hashes a group as the links need, and lends the hashes to `work`.
#[inline(always)]
pub fn with_hashes<R>(
    hashing: Hashing,
    items: &[impl AsRef<[u8]>],
    work: impl FnOnce(&[Hash]) -> R,
) -> R {
    let (mut few, mut many);
    // A single item should not pay for clearing a whole group's buffer.
    let hashes = if items.len() <= FEW {
        few = [Hash::default(); FEW];
        &mut few[..items.len()]
    } else {
        many = [Hash::default(); GROUP];
        &mut many[..items.len()]
    };
    for (hash, item) in hashes.iter_mut().zip(items) {
        *hash = hashing.hash(item.as_ref());
    }
    work(hashes)
}

#[inline(always)]
pub fn hashing<'a, L: Layout>(links: impl Links<'a, L>) -> Hashing {
    links
        .map(|link| link.plan.layout.hashing())
        .fold(Hashing::Once, Hashing::max)
}

/// Sets `found` for each item that one of the links holds. Items found already are skipped.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+bmi2", "x86_64+avx2+bmi2"))]
pub fn find<'a, L: Layout>(links: impl Links<'a, L>, hashes: &[Hash], found: &mut [bool]) {
    if hashes.len() <= FEW {
        for (&hash, found) in hashes.iter().zip(found) {
            *found = *found || holds_one(links.clone(), hash);
        }
        return;
    }
    let mut sought = Indexes::of_unset(found);
    for link in links {
        let (layout, bytes) = (link.plan.layout, link.bytes());
        // Nearly all absent items fail the first step, so later lines are fetched only for the rest.
        let mut passing = sought;
        for step in 0..layout.steps() {
            for &index in passing.as_slice() {
                prefetch(bytes, layout.locate(hashes[usize::from(index)], step));
            }
            passing.retain(
                #[inline(always)]
                |index| layout.test(bytes, hashes[index], step),
            );
            if passing.length == 0 {
                break;
            }
        }
        if passing.length > 0 {
            passing
                .as_slice()
                .iter()
                .for_each(|&index| found[usize::from(index)] = true);
            sought.retain(|index| !found[index]);
        }
    }
}

#[inline(always)]
fn holds_one<'a, L: Layout>(links: impl Links<'a, L>, hash: Hash) -> bool {
    for link in links.clone() {
        let layout = link.plan.layout;
        for step in 0..layout.steps().min(3) {
            prefetch(link.bytes(), layout.locate(hash, step));
        }
    }
    'links: for link in links {
        let (layout, bytes) = (link.plan.layout, link.bytes());
        for step in 0..layout.steps() {
            if !layout.test(bytes, hash, step) {
                continue 'links;
            }
        }
        return true;
    }
    false
}

/// Adds, in order, the items that are not `present`, and sets that for those the link held.
/// Stops at the first new item that a full link has no room for, and returns its index.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+bmi2", "x86_64+avx2+bmi2"))]
pub fn insert<L: Layout>(link: &mut Link<L>, hashes: &[Hash], present: &mut [bool]) -> usize {
    let (layout, capacity, mut items) = (link.plan.layout, link.plan.capacity, link.items);
    let ahead = LINES_AHEAD.div_ceil(layout.steps() as usize);
    let (bytes, mut asked, mut done) = (link.bytes_mut(), 0, 0);
    while done < hashes.len() {
        while asked < hashes.len().min(done + ahead) {
            for step in 0..layout.steps() {
                prefetch(bytes, layout.locate(hashes[asked], step));
            }
            asked += 1;
        }
        if !present[done] {
            let (hash, mut held) = (hashes[done], true);
            if items < capacity {
                for step in 0..layout.steps() {
                    held &= layout.set(bytes, hash, step);
                }
            } else if !(0..layout.steps()).all(|step| layout.test(bytes, hash, step)) {
                break;
            }
            present[done] = held;
            items += u64::from(!held);
        }
        done += 1;
    }
    link.items = items;
    done
}

/// Places in a group.
#[derive(Clone, Copy)]
struct Indexes {
    indexes: [u8; GROUP],
    length: usize,
}

impl Indexes {
    #[inline(always)]
    fn of_unset(flags: &[bool]) -> Self {
        let mut all = Self {
            indexes: std::array::from_fn(|index| index as u8),
            length: flags.len(),
        };
        if flags.contains(&true) {
            all.retain(|index| !flags[index]);
        }
        all
    }

    #[inline(always)]
    fn as_slice(&self) -> &[u8] {
        &self.indexes[..self.length]
    }

    /// Has no branch on the answer, which no processor could predict.
    #[inline(always)]
    fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        let mut kept = 0;
        for place in 0..self.length {
            let index = self.indexes[place % GROUP];
            self.indexes[kept % GROUP] = index;
            kept += usize::from(keep(index.into()));
        }
        self.length = kept;
    }
}
