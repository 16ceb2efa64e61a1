//! The ranges of one family, as layers that each hold disjoint ranges.
//!
//! A range goes into the first layer where it overlaps nothing. Which layer that is depends on the
//! order of arrival, so nothing that leaves this file does. A lookup searches every layer, so
//! removals work to empty layers: see [`Layers::reclaim`] and [`Layers::settle`].

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::ControlFlow;

use bloomrange_base::Defragmenter;

use crate::address::{Address, Family};
use crate::heap::{Sweep, allocated_for, resize};
use crate::run::{GROUP, Key, LeafRef, NEVER, Position, Row, Run};

/// The heap bytes of a layer that is as good to empty as any smaller one.
const SMALL_LAYER: usize = 1024;
/// How many ranges may move to a lower layer after one removal.
const MOST_MOVED: usize = 4;

#[derive(Clone)]
pub struct Layers<K> {
    /// None is empty.
    runs: Box<[Run<K>]>,
    soonest: u64,
}

impl<K> Default for Layers<K> {
    fn default() -> Self {
        Self {
            runs: Box::default(),
            soonest: NEVER,
        }
    }
}

/// Where a range is, or would go. Any write makes it stale.
pub struct Spot {
    layer: usize,
    position: Position,
    pub present: Option<Row>,
    /// No address of the range lies in more other ranges than this.
    pub busy_layers: usize,
}

/// Sorts the range that answers a lookup first: the narrowest, then the one that starts later.
pub fn precedence(row: &Row) -> (u128, Reverse<u128>) {
    (row.last - row.first, Reverse(row.first))
}

/// Keeps in `best` whichever of the two answers a lookup, if either has not expired.
#[inline(always)]
fn keep_better(best: &mut Row, row: Row, now: u64) {
    if row.expiry > now && (best.expiry <= now || precedence(&row) < precedence(best)) {
        *best = row;
    }
}

/// A lookup whose first leaf is on its way from memory.
#[derive(Clone, Copy)]
pub struct Pending<'a, K> {
    key: K,
    first: Option<LeafRef<'a, K>>,
    others: &'a [Run<K>],
}

impl<K: Key> Pending<'_, K> {
    /// The range that answers, or else a row that has expired by `now`.
    #[inline(always)]
    pub fn finish(self, now: u64) -> Row {
        let mut best = Row::GAP;
        // Later layers are small as a rule, and are searched while the first one's leaf arrives.
        for run in self.others {
            keep_better(&mut best, run.leaf_for(self.key).find(self.key), now);
        }
        if let Some(leaf) = self.first {
            keep_better(&mut best, leaf.find(self.key), now);
        }
        best
    }
}

impl<K: Key> Layers<K> {
    pub fn heap_bytes(&self) -> usize {
        allocated_for(&*self.runs) + self.runs.iter().map(Run::heap_bytes).sum::<usize>()
    }

    pub fn len(&self) -> usize {
        self.runs.len()
    }

    /// The earliest expiry.
    pub fn soonest(&self) -> u64 {
        self.soonest
    }

    #[inline(always)]
    pub fn begin(&self, key: u128) -> Pending<'_, K> {
        let key = K::from_bits(key);
        Pending {
            key,
            first: self.runs.first().map(|run| run.leaf_for(key)),
            others: self.runs.get(1..).unwrap_or_default(),
        }
    }

    /// Looks up each address of this `family` in a group, into its place in `best`, which holds
    /// [`Row::GAP`] until then.
    #[inline]
    pub fn best_each(&self, family: Family, group: &[Address], now: u64, best: &mut [Row; GROUP]) {
        if !group.iter().any(|address| address.family() == family) {
            return;
        }
        let (mut keys, mut places, mut len) = ([K::from_bits(0); GROUP], [0u8; GROUP], 0);
        for (place, address) in group.iter().enumerate() {
            (keys[len % GROUP], places[len % GROUP]) = (K::from_bits(address.bits()), place as u8);
            len += usize::from(address.family() == family);
        }
        for (layer, run) in self.runs.iter().enumerate() {
            run.find_each(&keys[..len], |index, row| {
                let best = &mut best[usize::from(places[index % GROUP]) % GROUP];
                match layer {
                    0 => *best = row,
                    _ => keep_better(best, row, now),
                }
            });
        }
    }

    /// Every unexpired range that holds `key`, in no order.
    pub fn holding(&self, key: u128, now: u64) -> impl Iterator<Item = Row> {
        let key = K::from_bits(key);
        let rows = self.runs.iter().map(move |run| run.leaf_for(key).find(key));
        rows.filter(move |row| row.expiry > now)
    }

    #[inline(always)]
    pub fn prefetch_for_write(&self, key: u128) {
        if let Some(run) = self.runs.first() {
            run.prefetch_for_write(K::from_bits(key));
        }
    }

    #[inline]
    pub fn locate(&self, first: u128, last: u128) -> Spot {
        Self::locate_in(&self.runs, first, last)
    }

    #[inline]
    fn locate_in(runs: &[Run<K>], first: u128, last: u128) -> Spot {
        let (mut free, mut busy_layers) = (None, 0);
        for (layer, run) in runs.iter().enumerate() {
            match run.floor(last) {
                (Some(row), after) if row.bounds() == (first, last) => {
                    return Spot {
                        layer,
                        position: after.previous(),
                        present: Some(row),
                        busy_layers: runs.len() - 1,
                    };
                }
                (Some(row), _) if row.last >= first => busy_layers += 1,
                (_, after) => free = free.or(Some((layer, after))),
            }
        }
        let (layer, position) = free.unwrap_or((runs.len(), Position::default()));
        Spot {
            layer,
            position,
            present: None,
            busy_layers,
        }
    }

    /// The lowest address in any range, and the highest.
    pub fn extent(&self) -> Option<(u128, u128)> {
        let extents = self.runs.iter().filter_map(Run::extent);
        extents.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    /// Whether some address in `first..=last` lies in `depth` unexpired ranges.
    pub fn piles_up(&self, first: u128, last: u128, depth: usize, now: u64) -> bool {
        let mut key = first;
        loop {
            // The first address from `key` on where each layer could hold an unexpired range.
            let chance = |run: &Run<K>| match run.rows_from(key).next()? {
                (_, row) if row.expiry > now => Some(key.max(row.first)),
                (_, row) => row.last.checked_add(1),
            };
            let chances = self.runs.iter().filter_map(chance);
            let mut chances: Vec<u128> = chances.filter(|&chance| chance <= last).collect();
            if chances.len() < depth {
                return false;
            }
            // No address is that deep before `depth` layers have had their chance.
            let earliest = *chances.select_nth_unstable(depth - 1).1;
            if earliest == key {
                return true;
            }
            key = earliest;
        }
    }

    #[inline]
    pub fn put(&mut self, spot: &Spot, row: Row) {
        match (self.runs.get_mut(spot.layer), spot.present) {
            (None, _) => self.extend(spot.layer, &[row]),
            (Some(run), None) => run.insert(spot.position, row),
            (Some(run), Some(_)) => {
                run.replace(spot.position, row);
                self.find_soonest();
            }
        }
        self.soonest = self.soonest.min(row.expiry);
    }

    /// Removes the range that is at `spot`.
    pub fn remove(&mut self, spot: &Spot) {
        self.runs[spot.layer].remove(spot.position);
        self.settle();
    }

    /// Removes the ranges that lie wholly in `first..=last`, and shows each to `removed`.
    pub fn remove_within(&mut self, first: u128, last: u128, mut removed: impl FnMut(&Row)) {
        for run in &mut self.runs {
            run.drain_within(first, last, &mut removed);
        }
        self.settle();
    }

    /// Removes up to `most` ranges that have expired by `now`. Small layers go first, so that a
    /// backlog in a large one never leaves expired ranges to pile up above it.
    pub fn reclaim(&mut self, now: u64, most: usize) -> Vec<Row> {
        let mut rows = Vec::new();
        if self.soonest > now || most == 0 {
            return rows;
        }
        let due = |run: &&mut Run<K>| run.soonest() <= now;
        for run in self.runs.iter_mut().rev().filter(due) {
            if run.heap_bytes() <= SMALL_LAYER {
                run.drain_expired(now, most, &mut rows);
            }
        }
        while rows.len() < most
            && let Some(run) = (self.runs.iter_mut().filter(due)).min_by_key(|run| run.heap_bytes())
        {
            run.drain_expired(now, most, &mut rows);
        }
        self.settle();
        rows
    }

    /// Adds sorted, disjoint rows after those of a layer, or as the next new layer.
    pub fn extend(&mut self, layer: usize, rows: &[Row]) {
        if layer == self.runs.len() {
            resize(&mut self.runs, 1, |runs| runs.push(Run::default()));
        }
        self.runs[layer].extend(rows);
        self.soonest = self.soonest.min(self.runs[layer].soonest());
    }

    /// The ranges whose bounds sort at or after `from`, in that order.
    pub fn rows_from(&self, from: (u128, u128)) -> impl Iterator<Item = Row> {
        let mut layers: Vec<_> = self.runs.iter().map(|run| run.rows_from(from.0)).collect();
        let head =
            |(_, row): (_, Row), layer| Reverse((row.bounds(), row.value, row.expiry, layer));
        let mut heads: BinaryHeap<_> = (layers.iter_mut().enumerate())
            .filter_map(|(layer, rows)| {
                Some(head(rows.find(|(_, row)| row.bounds() >= from)?, layer))
            })
            .collect();
        std::iter::from_fn(move || {
            let mut lowest = heads.peek_mut()?;
            let Reverse(((first, last), value, expiry, layer)) = *lowest;
            match layers.get_mut(layer)?.next() {
                Some(next) => *lowest = head(next, layer),
                None => drop(PeekMut::pop(lowest)),
            }
            Some(Row {
                first,
                last,
                value,
                expiry,
            })
        })
    }

    pub fn defragment(&mut self, sweep: &mut Sweep<impl Defragmenter>) -> ControlFlow<u64> {
        sweep.step(|mover| mover.move_slice(&mut self.runs))?;
        self.runs
            .iter_mut()
            .try_for_each(|run| run.defragment(sweep))
    }

    /// Ends a removal. Drops empty layers, and moves ranges from the top layer to lower ones that
    /// now have room, so that ranges which outlive a pile do not keep its layers.
    fn settle(&mut self) {
        self.drop_empty_layers();
        for _ in 0..MOST_MOVED {
            let [lower @ .., top] = &mut *self.runs else {
                break;
            };
            let Some((position, row)) = top.rows_at(Position::default()).next() else {
                break;
            };
            let spot = Self::locate_in(lower, row.first, row.last);
            let Some(run) = lower.get_mut(spot.layer) else {
                break;
            };
            run.insert(spot.position, row);
            top.remove(position);
            self.drop_empty_layers();
        }
        self.find_soonest();
    }

    fn drop_empty_layers(&mut self) {
        if self.runs.iter().any(Run::is_empty) {
            resize(&mut self.runs, 0, |runs| runs.retain(|run| !run.is_empty()));
        }
    }

    fn find_soonest(&mut self) {
        self.soonest = self.runs.iter().map(Run::soonest).fold(NEVER, u64::min);
    }
}
