//! Seeded random work on the table and on its naive twin.

use std::collections::BTreeMap;

use bloomrange_base::Unlimited;
use bloomrange_iptable::{Bookmarks, Builder, CLIENT, Range, Stored, Table, WriteError};

use crate::naive::{Item, Naive, Source, borrowed, is_live, item, items, load};

struct Twins {
    table: Table,
    naive: Naive,
    source: Source,
    /// A bound that is lower than the clients'.
    depth: Option<usize>,
    now: u64,
    refusals: usize,
    /// Every range that a write has named.
    touched: Vec<Range>,
}

impl Twins {
    fn new(source: Source) -> Self {
        let (table, naive, touched) = Default::default();
        Self {
            table,
            naive,
            source,
            depth: None,
            now: 1_800_000_000_000,
            refusals: 0,
            touched,
        }
    }

    fn stored_range(&mut self) -> Range {
        let near = self.source.range();
        let mut ranges = self.naive.0.range(near..).chain(&self.naive.0);
        ranges.next().map_or(near, |(&range, _)| range)
    }

    fn set(&mut self, range: Range) {
        let (expiry, record) = (self.source.expiry(self.now), self.source.record());
        let new = !self
            .naive
            .0
            .get(&range)
            .is_some_and(|held| is_live(held.0, self.now));
        let (fields, limit) = (borrowed(&record), self.depth.unwrap_or(usize::MAX));
        let outcome = (self.table).set_to_depth(range, expiry, &fields, self.now, &CLIENT, limit);
        if new && self.depth.is_some() && self.naive.depth(range, self.now) >= limit {
            assert_eq!(outcome, Err(WriteError::TooDeep { range, limit }));
            self.refusals += 1;
        } else {
            assert_eq!(outcome, Ok(new));
            self.naive.0.insert(range, (expiry, record));
            self.touched.push(range);
        }
    }

    fn remove(&mut self, range: Range) {
        let expected = self
            .naive
            .0
            .remove(&range)
            .map(|held| is_live(held.0, self.now));
        assert_eq!(self.table.remove(range, self.now), expected);
        self.touched.push(range);
    }

    fn write(&mut self) {
        let (fresh, stored) = (self.source.range(), self.stored_range());
        self.now += self.source.random.u64(..3);
        match self.source.random.u32(..20) {
            0..12 => self.set(fresh),
            12..14 => self.set(stored),
            14..17 => self.remove(stored),
            17 => self.remove(fresh),
            18 if self.source.random.u32(..30) == 0 && self.naive.within(fresh).len() < 20 => {
                self.remove_within(fresh)
            }
            _ => self.reclaim(),
        }
    }

    fn reclaim(&mut self) {
        // Mostly one, so that a backlog builds up.
        let most = if self.source.random.u8(..) < 4 { 16 } else { 1 };
        let expired = self.table.counts(self.now).expired as usize;
        let ranges = self.table.reclaim(self.now, most);
        assert_eq!(ranges.len(), most.min(expired));
        for range in ranges {
            assert!(!is_live(self.naive.0.remove(&range).unwrap().0, self.now));
            self.touched.push(range);
        }
    }

    /// Also checks the scan of the same ranges, from the start and from one of them.
    fn remove_within(&mut self, within: Range) {
        let inside = self.naive.within(within);
        let scan = |after| Vec::from_iter(self.table.entries_within(within, after).map(item));
        assert_eq!(scan(None), inside);
        if let Some((middle, later)) = inside[inside.len() / 2..].split_first() {
            assert_eq!(scan(Some(middle.0)), later);
        }
        assert_eq!(
            self.table.lies_within(&[within]),
            inside.len() == self.naive.0.len()
        );

        let live = inside
            .iter()
            .filter(|item| is_live(item.1, self.now))
            .count();
        let removed = self.table.remove_within(within, self.now);
        assert_eq!(removed, (inside.len() as u64, live as u64));
        for (range, ..) in inside {
            self.naive.0.remove(&range);
            self.touched.push(range);
        }
    }

    fn look_up(&mut self) {
        let range = self.stored_range();
        let address = self.source.address_near(range);
        let expected = self.naive.matches(address, self.now);
        assert_eq!(
            self.table.get(address, self.now).map(item).as_ref(),
            expected.first()
        );
        assert_eq!(
            self.table
                .matches(address, self.now)
                .map(item)
                .collect::<Vec<_>>(),
            expected
        );
    }

    fn look_up_many(&mut self) {
        let ranges: Vec<_> = (0..self.source.random.usize(..70))
            .map(|_| self.stored_range())
            .collect();
        let addresses: Vec<_> = ranges
            .into_iter()
            .map(|range| self.source.address_near(range))
            .collect();
        let mut found = Vec::new();
        self.table
            .get_each(&addresses, self.now, |entry| found.push(entry.map(item)));
        let singly = addresses
            .iter()
            .map(|&address| self.table.get(address, self.now).map(item));
        assert_eq!(found, Vec::from_iter(singly));
    }

    fn save_and_load(&mut self) {
        let stored = load(Stored::from(self.table.clone()).chunks());
        self.table = stored.table().unwrap().clone();
    }

    /// SCAN's guarantees: in order, once each, and exactly what nothing touched meanwhile.
    fn assert_saw_the_untouched(&mut self, before: &Naive, seen: &[Item]) {
        assert!(seen.is_sorted_by(|a, b| a.0 < b.0));
        self.touched.sort();
        let untouched = |item: &Item| self.touched.binary_search(&item.0).is_err();
        let expected: Vec<_> = before.items().into_iter().filter(untouched).collect();
        assert!(expected.len() > 100);
        assert!(seen.iter().filter(|item| untouched(item)).eq(&expected));
    }
}

#[test]
fn random_work_agrees_with_a_naive_list() {
    for seed in 0..48 {
        let (cells, longest) = [(40, 12), (400, 1), (400, 3), (100_000, 500)][seed as usize % 4];
        let mut twins = Twins::new(Source::new(seed, cells, longest));
        for step in 1..=3000 {
            twins.write();
            twins.look_up();
            if step % 250 == 0 {
                twins.look_up_many();
                twins.naive.assert_same(&twins.table, twins.now);
            }
            if step % 1100 == 0 {
                twins.save_and_load();
            }
        }
    }
}

#[test]
fn a_tall_tree_grows_and_drains_to_nothing() {
    for seed in 0..4 {
        let mut twins = Twins::new(Source::new(seed, 30_000, 2));
        (0..120_000).for_each(|_| twins.write());
        twins.naive.assert_same(&twins.table, twins.now);
        if seed % 2 == 0 {
            twins.save_and_load();
        }
        let mut ranges: Vec<_> = twins.naive.0.keys().copied().collect();
        match seed {
            0 => ranges.reverse(),
            1 => {}
            _ => twins.source.random.shuffle(&mut ranges),
        }
        for ranges in ranges.chunks(10_000) {
            ranges.iter().for_each(|&range| twins.remove(range));
            (0..50).for_each(|_| twins.look_up());
            twins.look_up_many();
            twins.naive.assert_same(&twins.table, twins.now);
        }
        assert!(twins.table.is_empty());
    }
}

#[test]
fn a_tall_tree_loses_whole_stretches_and_a_backlog_at_once() {
    for seed in 0..6 {
        let mut twins = Twins::new(Source::new(seed, 60_000, 2));
        for _ in 0..80_000 {
            let range = twins.source.range();
            twins.set(range);
        }
        for _ in 0..8 {
            let ends = [(); 2].map(|()| twins.stored_range());
            if let Ok(within) =
                Range::new(ends[0].min(ends[1]).first(), ends[0].max(ends[1]).last())
            {
                twins.remove_within(within);
            }
            twins.now += 400;
            (0..2000).for_each(|_| twins.reclaim());
            twins.look_up_many();
            twins.naive.assert_same(&twins.table, twins.now);
        }
        for everything in ["0.0.0.0/0", "::/0"] {
            twins.remove_within(everything.parse().unwrap());
        }
        Naive::default().assert_same(&twins.table, 0);
    }
}

#[test]
fn a_range_is_refused_exactly_when_it_would_pile_too_deep() {
    for seed in 0..30 {
        let mut twins = Twins::new(Source::new(seed, 60, 15));
        twins.depth = Some(2 + seed as usize % 5);
        (0..4000).for_each(|_| twins.write());
        assert!(twins.refusals > 50);
        twins.naive.assert_same(&twins.table, twins.now);
    }
}

#[test]
fn a_scan_during_writes_sees_every_range_that_stayed() {
    for seed in 0..10 {
        let mut twins = Twins::new(Source::new(seed, 400, 8));
        (0..3000).for_each(|_| twins.write());
        twins.touched.clear();
        let (before, mut seen) = (twins.naive.clone(), Vec::<Item>::new());
        loop {
            let after = seen.last().map(|item| item.0);
            let page: Vec<_> = twins.table.entries_after(after).take(7).map(item).collect();
            if page.is_empty() {
                break;
            }
            seen.extend(page);
            (0..3).for_each(|_| twins.write());
        }
        twins.assert_saw_the_untouched(&before, &seen);
    }
}

#[test]
fn a_dump_during_writes_loads_every_range_that_stayed_and_no_wrong_record() {
    for seed in 0..6 {
        let mut twins = Twins::new(Source::new(seed, 30_000, 4));
        (0..50_000).for_each(|_| twins.write());
        twins.touched.clear();
        let (before, mut bookmarks) = (twins.naive.clone(), Bookmarks::new());
        let (mut chunks, mut states, mut cursor) = (Vec::new(), Vec::new(), 0);
        while let Some(chunk) = bookmarks.dump(&twins.table, cursor).unwrap() {
            cursor = chunks.push_mut(chunk).cursor;
            states.push(twins.naive.0.clone());
            (0..500).for_each(|_| twins.write());
        }
        assert!(chunks.len() > 2);
        let seen = items(load(chunks).table().unwrap());
        twins.assert_saw_the_untouched(&before, &seen);
        for (range, expiry, record) in seen {
            let held = (expiry, record);
            assert!(
                states
                    .iter()
                    .any(|state: &BTreeMap<_, _>| state.get(&range) == Some(&held))
            );
        }
    }
}

#[test]
fn chunks_depend_on_the_contents_and_not_on_their_history() {
    for seed in 0..6 {
        let mut twins = Twins::new(Source::new(seed, 2000, 20));
        (0..20_000).for_each(|_| twins.write());
        let mut shuffled = twins.naive.items();
        twins.source.random.shuffle(&mut shuffled);
        let (mut table, mut builder) = (Table::default(), Builder::new());
        for (range, expiry, record) in &shuffled {
            table
                .set(*range, *expiry, &borrowed(record), 0, &Unlimited)
                .unwrap();
            let record = builder.record(&borrowed(record)).unwrap();
            builder.add(*range, record, *expiry).unwrap();
        }
        let expected = Stored::from(twins.table);
        assert!(Stored::from(table).chunks().eq(expected.chunks()));
        assert!(builder.finish().unwrap().chunks().eq(expected.chunks()));
    }
}
