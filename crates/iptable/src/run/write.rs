//! Changing a run. Most writes shift bytes within one leaf. The rest pack that leaf again, and split
//! or join nodes to keep them between a quarter full and full.

use std::ops::Range;

use super::branch::{Branch, Loose};
use super::guide::FANOUT;
use super::key::Key;
use super::leaf::{self, LEAF_ROWS};
use super::row::{NEVER, Row};
use super::tree::{Position, Run};

/// Up to this many rows leave a leaf one by one. For more, packing it again is cheaper.
const FEW_ROWS: usize = 4;

impl<K: Key> Run<K> {
    /// `at` comes from [`Run::floor`], and the row overlaps no other.
    pub fn insert(&mut self, at: Position, row: Row) {
        self.splice(at, false, Some(row));
    }

    /// The row has the bounds of the one that it replaces.
    pub fn replace(&mut self, at: Position, row: Row) {
        self.splice(at, true, Some(row));
    }

    pub fn remove(&mut self, at: Position) {
        self.splice(at, true, None);
    }

    /// Adds sorted rows that lie after every present one.
    pub fn extend(&mut self, rows: &[Row]) {
        let Some(last) = self.root.len().checked_sub(1) else {
            self.replace_branches(0..0, packed(rows));
            return;
        };
        // Joined to the last leaf, so that many short calls still make full leaves.
        let branch = &self.root.children[last];
        let leaf = branch.len() - 1;
        let mut all = branch.rows(leaf..leaf + 1);
        all.extend(rows);
        self.replace_leaves(last, leaf..leaf + 1, &all);
    }

    /// Moves rows that have expired by `now` to `out`, until that holds `most`.
    pub fn drain_expired(&mut self, now: u64, most: usize, out: &mut Vec<Row>) {
        let first_due = |soonest: &[u64]| soonest.iter().position(|&time| time <= now);
        let mut at = Position::default();
        while out.len() < most && self.soonest <= now {
            // A join may have moved rows into the branch before.
            at.branch = at.branch.saturating_sub(1);
            at.branch += first_due(&self.root.soonest[at.branch..]).unwrap_or_default();
            let branch = &self.root.children[at.branch];
            at.leaf = first_due(&branch.leaves.soonest).unwrap_or_default();
            let leaf = branch.leaf(at.leaf);
            let mut due = (0..leaf.len()).filter(|&index| leaf.expiry(index) <= now);
            at.row = due.next().unwrap_or_default();
            if due.nth(FEW_ROWS).is_none() {
                out.push(leaf.row(at.row));
                self.remove(at);
            } else {
                self.drain_leaf(at, |row| {
                    let goes = row.expiry <= now && out.len() < most;
                    out.extend(goes.then_some(*row));
                    goes
                });
            }
        }
    }

    /// Removes the rows that lie wholly in `first..=last`, and shows each to `removed`.
    pub fn drain_within(&mut self, first: u128, last: u128, mut removed: impl FnMut(&Row)) {
        let inside = |row: &Row| first <= row.first && row.last <= last;
        while !self.is_empty() {
            let next = self.rows_from(first).find(|(_, row)| first <= row.first);
            let Some((at, _)) = next.filter(|(_, row)| inside(row)) else {
                return;
            };
            self.drain_leaf(at, |row| inside(row).then(|| removed(row)).is_some());
        }
    }

    fn drain_leaf(&mut self, at: Position, mut goes: impl FnMut(&Row) -> bool) {
        let mut rows = self.root.children[at.branch].rows(at.leaf..at.leaf + 1);
        rows.retain(|row| !goes(row));
        self.repack(at, rows);
    }

    /// At `at`, takes out a row if `remove`, and puts in `new`.
    #[inline]
    fn splice(&mut self, at: Position, remove: bool, new: Option<Row>) {
        let branch = &mut self.root.children[at.branch];
        let leaf = branch.leaf(at.leaf);
        let Some(edit) = leaf.edit(at.row, remove, new) else {
            let mut rows = branch.rows(at.leaf..at.leaf + 1);
            rows.splice(at.row..at.row + usize::from(remove), new);
            return self.repack(at, rows);
        };
        let gone = if remove { leaf.expiry(at.row) } else { NEVER };
        let came = new.map_or(NEVER, |row| row.expiry);
        self.heap -= branch.block_bytes();
        branch.edit(at.leaf, &edit);
        self.heap += branch.block_bytes();
        if gone == came {
            return;
        }

        let (leaf, mut soonest) = (branch.leaf(at.leaf), branch.leaves.soonest[at.leaf]);
        let expiries = (0..leaf.len()).map(|index| leaf.expiry(index));
        update_soonest(&mut soonest, gone, came, expiries);
        branch.leaves.soonest[at.leaf] = soonest;
        let leaves = branch.leaves.soonest.iter().copied();
        update_soonest(&mut self.root.soonest[at.branch], gone, came, leaves);
        let branches = self.root.soonest.iter().copied();
        update_soonest(&mut self.soonest, gone, came, branches);
    }

    /// Puts `rows` in the place of a leaf. If they are few, a neighbour's rows join them.
    fn repack(&mut self, at: Position, mut rows: Vec<Row>) {
        let branch = &self.root.children[at.branch];
        let mut leaves = at.leaf..at.leaf + 1;
        if (1..=LEAF_ROWS / 4).contains(&rows.len()) {
            leaves = with_neighbour(at.leaf, branch.len());
            rows.splice(0..0, branch.rows(leaves.start..at.leaf));
            rows.extend(branch.rows(at.leaf + 1..leaves.end));
        }
        self.replace_leaves(at.branch, leaves, &rows);
    }

    fn replace_leaves(&mut self, number: usize, old: Range<usize>, rows: &[Row]) {
        let (new, branches) = (packed(rows), self.root.len());
        let branch = &mut self.root.children[number];
        let len = branch.len() + new.len() - old.len();
        if len > FANOUT || len == 0 {
            return self.regroup(number..number + 1, number, old, new);
        }
        if len < branch.len().min(FANOUT / 4) && branches > 1 {
            return self.regroup(with_neighbour(number, branches), number, old, new);
        }
        self.heap -= branch.heap_bytes();
        branch.splice(old, new);
        self.heap += branch.heap_bytes();

        let (key, came) = (branch.leaves.keys[0], branch.leaves.earliest());
        self.root.set_key(number, key);
        let gone = std::mem::replace(&mut self.root.soonest[number], came);
        let branches = self.root.soonest.iter().copied();
        update_soonest(&mut self.soonest, gone, came, branches);
    }

    /// Builds these branches anew, with `new` in the place of the leaves `old` of the branch `number`.
    fn regroup(
        &mut self,
        branches: Range<usize>,
        number: usize,
        old: Range<usize>,
        mut new: Vec<Loose<K>>,
    ) {
        let mut leaves = Vec::new();
        for index in branches.clone() {
            let branch = &self.root.children[index];
            self.heap -= branch.heap_bytes();
            let mut later = 0..branch.len();
            if index == number {
                leaves.extend(branch.loose(0..old.start).chain(new.drain(..)));
                later.start = old.end;
            }
            leaves.extend(branch.loose(later));
        }
        self.replace_branches(branches, leaves);
    }

    /// Shares the leaves evenly among as few branches as will hold them.
    fn replace_branches(&mut self, old: Range<usize>, leaves: Vec<Loose<K>>) {
        let (size, mut leaves) = (even_share(leaves.len(), FANOUT), leaves.into_iter());
        let mut branches = Vec::new();
        while leaves.len() > 0 {
            let branch = Branch::new(leaves.by_ref().take(size).collect());
            self.heap += branch.heap_bytes();
            branches.push((branch.leaves.keys[0], branch.leaves.earliest(), branch));
        }
        self.heap -= self.root.heap_bytes();
        self.root.splice(old, branches);
        self.heap += self.root.heap_bytes();
        self.soonest = self.root.earliest();
    }
}

/// Keeps `soonest` the least of `all`, in which the time `came` has taken the place of `gone`.
#[inline(always)]
fn update_soonest(soonest: &mut u64, gone: u64, came: u64, mut all: impl Iterator<Item = u64>) {
    if gone == NEVER || gone != *soonest || came <= gone {
        *soonest = came.min(*soonest);
        return;
    }
    // Many ranges often expire at one time, and finding another of them ends the search.
    let least = all.try_fold(NEVER, |least, time| (time != gone).then(|| least.min(time)));
    *soonest = least.unwrap_or(gone);
}

/// The rows, shared evenly among as few leaves as will hold them.
fn packed<K: Key>(rows: &[Row]) -> Vec<Loose<K>> {
    let leaf = |rows: &[Row]| {
        let soonest = rows.iter().map(|row| row.expiry).fold(NEVER, u64::min);
        (K::from_bits(rows[0].first), soonest, leaf::pack(rows))
    };
    let shares = rows.chunks(even_share(rows.len(), LEAF_ROWS));
    shares.map(leaf).collect()
}

fn even_share(items: usize, most: usize) -> usize {
    items.div_ceil(items.div_ceil(most).max(1)).max(1)
}

/// A child and, if there is one, a child next to it.
fn with_neighbour(index: usize, len: usize) -> Range<usize> {
    let start = index.saturating_sub(1);
    start..len.min(start + 2)
}
