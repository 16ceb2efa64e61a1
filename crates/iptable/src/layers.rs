//! The ranges of one family, as layers that each hold disjoint ranges.
//!
//! A range goes into the first layer where it overlaps nothing. Which layer that is depends on the
//! order of arrival, so nothing that leaves this file does.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::ControlFlow;

use crate::heap::{Defragmenter, Sweep, allocated_for, resize};
use crate::run::{GROUP, Key, Row, Run, Soonest, Wide};
use crate::{Address, Family, Range};

#[derive(Clone)]
pub struct Layers<K> {
    /// None is empty.
    runs: Box<[Run<K, Soonest>]>,
}

impl<K> Default for Layers<K> {
    fn default() -> Self {
        Self {
            runs: Box::default(),
        }
    }
}

/// Where a range is, or would go.
pub struct Spot {
    pub layer: usize,
    pub present: Option<Row>,
    /// No address of the range lies in more other ranges than this.
    pub busy_layers: usize,
}

/// Sorts the range that answers a lookup first: the narrowest, then the one that starts later.
pub fn precedence(row: &Row) -> (u128, Reverse<u128>) {
    (row.last - row.first, Reverse(row.first))
}

impl<K: Key> Layers<K> {
    pub fn heap_bytes(&self) -> usize {
        allocated_for(&*self.runs) + self.runs.iter().map(Run::heap_bytes).sum::<usize>()
    }

    /// The range that answers for `key`.
    #[inline(always)]
    pub fn best(&self, key: u128, now: u64) -> Option<Row> {
        match &*self.runs {
            [only] => only.find(key).filter(|row| row.expiry > now),
            _ => self.best_of_several(key, now),
        }
    }

    /// [`Self::best`] for each address of this `family` in a group, into its place in `best`.
    pub fn best_each(
        &self,
        family: Family,
        group: &[Address],
        now: u64,
        best: &mut [Option<Row>; GROUP],
    ) {
        let (mut keys, mut places, mut len) = ([K::from_bits(0); GROUP], [0; GROUP], 0);
        for (place, address) in group.iter().enumerate().take(GROUP) {
            (keys[len], places[len]) = (K::from_bits(address.bits()), place);
            len += usize::from(address.family() == family);
        }
        for run in self.runs.iter().filter(|_| len > 0) {
            run.find_each(&keys[..len], |index, row| {
                let best = &mut best[places[index]];
                if row.expiry > now && best.is_none_or(|best| precedence(&row) < precedence(&best))
                {
                    *best = Some(row);
                }
            });
        }
    }

    fn best_of_several(&self, key: u128, now: u64) -> Option<Row> {
        self.holding(key, now).min_by_key(precedence)
    }

    /// Every unexpired range that holds `key`, in no order.
    pub fn holding(&self, key: u128, now: u64) -> impl Iterator<Item = Row> {
        self.runs
            .iter()
            .filter_map(move |run| run.find(key).filter(|row| row.expiry > now))
    }

    pub fn locate(&self, first: u128, last: u128) -> Spot {
        let (mut free, mut busy_layers) = (None, 0);
        for (layer, run) in self.runs.iter().enumerate() {
            match run.rows_from(first).next() {
                Some(row) if (row.first, row.last) == (first, last) => {
                    return Spot {
                        layer,
                        present: Some(row),
                        busy_layers: self.runs.len() - 1,
                    };
                }
                Some(row) if row.first <= last => busy_layers += 1,
                _ => free = free.or(Some(layer)),
            }
        }
        Spot {
            layer: free.unwrap_or(self.runs.len()),
            present: None,
            busy_layers,
        }
    }

    /// Whether some address in `first..=last` lies in `depth` unexpired ranges.
    pub fn piles_up(&self, first: u128, last: u128, depth: usize, now: u64) -> bool {
        let mut key = first;
        loop {
            // The first address from `key` on where each layer could hold an unexpired range.
            let chance = |row: Row| {
                if row.expiry > now {
                    Some(key.max(row.first))
                } else {
                    row.last.checked_add(1)
                }
            };
            let chances = self
                .runs
                .iter()
                .filter_map(|run| chance(run.rows_from(key).next()?));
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

    /// `layer` comes from [`Self::locate`].
    pub fn put(&mut self, layer: usize, row: Row) {
        self.layer(layer).insert(row);
    }

    pub fn remove(&mut self, layer: usize, first: u128) {
        let run = self.layer(layer);
        run.update(first, |_| None);
        if run.is_empty() {
            resize(&mut self.runs, 0, |runs| runs.remove(layer));
        }
    }

    /// Adds sorted, disjoint rows after those of a layer, or as the next new layer.
    pub fn extend(&mut self, layer: usize, rows: &[Row]) {
        self.layer(layer).extend(rows);
    }

    /// Some range that has expired by `now`, and its layer.
    pub fn any_expired(&self, now: u64) -> Option<(usize, Row)> {
        let mut layers = self.runs.iter().enumerate();
        layers.find_map(|(layer, run)| Some((layer, run.first_expired(now)?)))
    }

    /// The ranges whose bounds sort after `after`, in that order.
    pub fn rows_after(&self, after: Option<(u128, u128)>) -> impl Iterator<Item = Row> {
        let from = after.map_or(0, |(first, _)| first);
        let mut layers: Vec<_> = self.runs.iter().map(|run| run.rows_from(from)).collect();
        let head = |row: Row, layer| Reverse((row.first, row.last, row.value, row.expiry, layer));
        let mut heads: BinaryHeap<_> = (layers.iter_mut().enumerate())
            .filter_map(|(layer, rows)| {
                Some(head(
                    rows.find(|row| Some((row.first, row.last)) > after)?,
                    layer,
                ))
            })
            .collect();
        std::iter::from_fn(move || {
            let mut lowest = heads.peek_mut()?;
            let Reverse((first, last, value, expiry, layer)) = *lowest;
            match layers.get_mut(layer)?.next() {
                Some(row) => *lowest = head(row, layer),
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

    fn layer(&mut self, layer: usize) -> &mut Run<K, Soonest> {
        if layer == self.runs.len() {
            resize(&mut self.runs, 1, |runs| runs.push(Run::default()));
        }
        &mut self.runs[layer]
    }
}

/// Gives layers to ranges that come in address order. In that order the first free layer is the
/// best choice: the number of layers is exactly the depth of the deepest pile.
#[derive(Clone, Default)]
pub struct Stacker {
    family: Option<Family>,
    ends: Vec<Wide>,
}

impl Stacker {
    #[inline]
    pub fn place(&mut self, range: Range) -> usize {
        if self.family.replace(range.family()) != Some(range.family()) {
            self.ends.clear();
        }
        let last = Key::from_bits(range.last_bits());
        let mut ends = self.ends.iter_mut().enumerate();
        if let Some((layer, end)) = ends.find(|(_, end)| end.bits() < range.first_bits()) {
            *end = last;
            return layer;
        }
        self.ends.push(last);
        self.ends.len() - 1
    }
}
