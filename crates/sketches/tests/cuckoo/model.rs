//! Random adds, copies, deletes, growth and shrinking, against an exact count of each item.

use bloomrange_base::{Reallocate, Value};
use bloomrange_sketches::cuckoo::Filter;

use crate::support::*;

struct Model {
    filter: Filter,
    /// Gets the same writes, but is saved and loaded on the way.
    twin: Filter,
    /// An element for each copy.
    live: Vec<u64>,
    next: u64,
    random: fastrand::Rng,
}

impl Model {
    fn new(filter: Filter, seed: u64) -> Self {
        Self {
            twin: filter.try_clone().unwrap(),
            filter,
            live: Vec::new(),
            next: seed << 32,
            random: fastrand::Rng::with_seed(seed),
        }
    }

    /// Three of four steps go towards the size.
    fn wander_to(&mut self, size: usize, copies_in_100: u8) {
        while self.live.len() != size {
            let is_towards = self.random.u8(..4) > 0;
            if self.live.is_empty() || is_towards == (self.live.len() < size) {
                self.add(copies_in_100);
            } else {
                let number = self.live.swap_remove(self.random.usize(..self.live.len()));
                for filter in [&mut self.filter, &mut self.twin] {
                    delete_all(filter, [number].into_iter());
                }
            }
        }
    }

    fn add(&mut self, copies_in_100: u8) {
        self.next += 1;
        let number = match self.random.choice(&self.live) {
            Some(&number) if self.random.u8(..100) < copies_in_100 => number,
            _ => self.next,
        };
        self.live.push(number);
        for filter in [&mut self.filter, &mut self.twin] {
            add_all(filter, [number].into_iter());
        }
    }

    fn check(&mut self) {
        let live = self.live.len() as u64;
        assert_eq!(found(&self.filter, self.live.iter().copied()), live);
        assert_eq!(self.filter.report().items, live);
        let mut sorted = self.live.clone();
        sorted.sort_unstable();
        for copies in sorted.chunk_by(u64::eq) {
            assert!(self.filter.count(&item(copies[0])) >= copies.len() as u64);
        }
        assert!(saved(&self.filter) == saved(&self.twin));
        self.twin = reloaded(&self.twin);
        self.twin.defragment(0, &mut Reallocate);
        if self.random.u8(..4) == 0 {
            self.filter.compact();
            self.twin.compact();
        }
    }
}

#[test]
fn a_nested_filter_loses_nothing_holds_its_rate_and_ends_as_small_as_it_began() {
    let mut seed = 0;
    for rate in [0.25, 0.1, 0.01, 1e-3, 1e-4, 1e-6, 1e-12] {
        for (capacity, expansion, peak) in [(1, 1, 300), (10, 1, 20_000), (1000, 8, 30_000)] {
            for copies_in_100 in [0, 30, 90] {
                seed += 1;
                let mut model = Model::new(nested(capacity, rate, expansion), seed);
                let empty = size(&model.filter);
                for size in [
                    9,
                    peak / 30,
                    peak,
                    peak / 2,
                    peak / 20,
                    peak / 3,
                    peak / 100,
                ] {
                    model.wander_to(size, copies_in_100);
                    model.check();
                    assert!(model.filter.error_rates().1 <= rate);
                    if rate >= 1e-3 {
                        assert_rate(&model.filter, rate);
                    }
                }
                model.wander_to(0, copies_in_100);
                assert_eq!(size(&model.filter), empty, "seed {seed}");
                assert_eq!(found(&model.filter, seed << 32..model.next + 1), 0);
            }
        }
    }
}

#[test]
fn a_classic_filter_loses_nothing() {
    for (seed, (bucket_size, expansion)) in (1..).zip([(1, 2), (2, 1), (2, 2), (3, 4), (40, 1)]) {
        let mut model = Model::new(classic(1000, bucket_size, expansion), seed);
        for size in [500, 10_000, 3000, 8000, 100, 0] {
            model.wander_to(size, 10);
            model.check();
        }
        assert_eq!(model.filter.report().tables, 1);
    }
}

/// Grown from 10 items, then thinned to a tenth while new items replace some old ones.
#[test]
fn the_rate_holds_at_every_size_up_to_ten_million() {
    for rate in [0.1, 0.01, 1e-6] {
        let (mut filter, mut size) = (nested(10, rate, 1), 0);
        for next in [10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000] {
            add_all(&mut filter, size..next);
            size = next;
            assert_rate(&filter, rate);
        }
        add_all(&mut filter, (0..size).step_by(50));
        assert_holds(&filter, 0..size);
        let peak = filter.memory();
        delete_all(&mut filter, (0..size).step_by(50));
        delete_all(&mut filter, 0..size / 100 * 95);
        add_all(&mut filter, size..size / 100 * 105);
        assert_holds(&filter, size / 100 * 95..size / 100 * 105);
        assert_rate(&filter, rate);
        assert!(filter.memory() < peak / 6, "{} of {peak}", filter.memory());
    }
}
