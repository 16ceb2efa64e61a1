use std::cmp::Reverse;

use bloomrange_base::{AtMost, Value};
use bloomrange_sketches::Grid;
use bloomrange_sketches::top_k::{Shape, TopK, syntax};
use murmur2::murmur2;

use crate::support::*;

fn new(k: u32, width: u64, depth: u64, decay: f64) -> TopK {
    let grid = Grid { width, depth };
    TopK::new(Shape { k, grid, decay }, &LIMIT).unwrap()
}

fn add(top: &mut TopK, pairs: &[(Vec<u8>, u32)]) -> Vec<Option<Vec<u8>>> {
    let mut replies = Vec::new();
    let tell = |expelled: Option<&[u8]>| replies.push(expelled.map(Vec::from));
    top.add(
        &mut Vec::from_iter(pairs.iter().map(|(item, amount)| (&item[..], *amount))),
        tell,
    );
    replies
}

fn count(top: &TopK, item: &[u8]) -> u32 {
    let mut items = [(item, 0)];
    top.count(&mut items);
    items[0].1
}

fn list(top: &TopK) -> Vec<(Vec<u8>, u32)> {
    top.list()
        .map(|(item, count)| (item.into(), count))
        .collect()
}

/// Among them are the empty item, and items with zero bytes.
fn pairs(random: &mut fastrand::Rng) -> Vec<(Vec<u8>, u32)> {
    (0..random.usize(1..30))
        .map(|_| {
            let item = [random.u8(..9), 0, 7].repeat(random.usize(..5));
            (item, random.choice([0, 1, 1, 1, 2, 5, 40]).unwrap())
        })
        .collect()
}

/// With a decay at which every trial succeeds, or none.
struct Naive {
    rows: Vec<Vec<(u32, u32)>>,
    heap: Vec<(Option<Vec<u8>>, u32)>,
    succeeds: bool,
}

impl Naive {
    fn cells(&mut self, item: &[u8]) -> impl Iterator<Item = &mut (u32, u32)> {
        self.rows.iter_mut().zip(0..).map(|(row, seed)| {
            let column = murmur2(item, seed) as usize % row.len();
            &mut row[column]
        })
    }

    fn position(&self, item: &[u8]) -> Option<usize> {
        (self.heap.iter()).position(|entry| entry.0.as_deref() == Some(item))
    }

    fn add(&mut self, item: &[u8], amount: u32) -> Option<Vec<u8>> {
        let (ours, succeeds, mut best) = (murmur2(item, 1919), self.succeeds, 0);
        for cell in self.cells(item) {
            if cell.1 == 0 || cell.0 == ours {
                *cell = (ours, cell.1 + amount);
            } else if succeeds && amount >= cell.1 {
                *cell = (ours, amount - cell.1 + 1);
            } else if succeeds {
                cell.1 -= amount;
            }
            best = best.max(if cell.0 == ours { cell.1 } else { 0 });
        }
        if best == 0 || best < self.heap[0].1 {
            return None;
        }
        let found = self.position(item);
        let start = found.unwrap_or(0);
        let old = std::mem::replace(&mut self.heap[start], (Some(item.into()), best));
        let mut at = start;
        while let Some(child) = (2 * at + 1..self.heap.len().min(2 * at + 3))
            .min_by_key(|&child| self.heap[child].1)
            .filter(|&child| self.heap[child].1 < best + u32::from(at == start))
        {
            self.heap.swap(at, child);
            at = child;
        }
        old.0.filter(|_| found.is_none())
    }

    fn count(&mut self, item: &[u8]) -> u32 {
        let floor = self.position(item).map_or(0, |_| self.heap[0].1);
        let held = self
            .cells(item)
            .filter(|cell| cell.0 == murmur2(item, 1919));
        held.map(|cell| cell.1)
            .filter(|&count| count >= floor)
            .max()
            .unwrap_or(0)
    }
}

#[test]
fn replies_are_the_naive_ones_where_chance_has_no_say() {
    let mut random = fastrand::Rng::with_seed(1);
    for (k, width, depth) in [(1, 1, 1), (2, 5, 2), (5, 8, 7), (12, 9, 16), (50, 40, 3)] {
        for decay in [1.0, 1e-300] {
            let mut top = new(k, width, depth, decay);
            let mut naive = Naive {
                rows: vec![vec![(0, 0); width as usize]; depth as usize],
                heap: vec![(None, 0); k as usize],
                succeeds: decay == 1.0,
            };
            for _ in 0..200 {
                let pairs = pairs(&mut random);
                let expelled = pairs.iter().map(|(item, amount)| naive.add(item, *amount));
                assert_eq!(add(&mut top, &pairs), expelled.collect::<Vec<_>>());
                let mut listed: Vec<_> = (naive.heap.iter())
                    .filter_map(|(item, count)| Some((item.clone()?, *count)))
                    .collect();
                listed.sort_by_key(|entry| Reverse(entry.1));
                assert_eq!(list(&top), listed);
                for (item, _) in &pairs {
                    assert_eq!(top.contains(item), naive.position(item).is_some());
                    assert_eq!(count(&top, item), naive.count(item));
                }
                if random.u8(..10) == 0 {
                    top = reloaded(&top);
                }
            }
        }
    }
}

#[test]
fn a_reloaded_copy_draws_the_same_chances_however_the_items_are_batched() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut twins = [0.9, 0.98].map(|decay| [(); 2].map(|()| new(4, 6, 9, decay)));
    for round in 0..600 {
        let [original, copy] = &mut twins[round % 2];
        let pairs = pairs(&mut random);
        let singly = pairs.chunks(1).flat_map(|pair| add(copy, pair));
        assert_eq!(singly.collect::<Vec<_>>(), add(original, &pairs));
        *copy = reloaded(copy);
        assert!(saved(copy) == saved(original));
        assert_eq!(copy.memory(), original.memory());
    }
}

#[test]
fn an_item_that_keeps_coming_takes_a_cell_as_soon_as_chance_says() {
    let expected: f64 = (1..=30).map(|count| 0.9_f64.powi(-count)).sum();
    let tries = (0..200_u8).map(|name| {
        let mut top = new(1, 1, 1, 0.9);
        add(&mut top, &[(b"holder".into(), 30)]);
        let has_won = |_: &u32| {
            add(&mut top, &[(vec![name], 1)]);
            count(&top, &[name]) > 0
        };
        (1..10_000).find(has_won).unwrap()
    });
    let mean = f64::from(tries.sum::<u32>()) / 200.0;
    assert!((mean / expected - 1.0).abs() < 0.06, "{mean} {expected}");
}

#[test]
fn the_default_sizes_list_95_in_100_of_the_true_top() {
    let items: Vec<_> = (0..1_000_000).map(|rank| format!("item:{rank}")).collect();
    let draws: Vec<_> = zipf(items.len(), 1).take(2_000_000).collect();
    let mut counts = vec![0; items.len()];
    draws.iter().for_each(|&rank| counts[rank] += 1);
    let mut ranks: Vec<_> = (0..items.len()).collect();
    ranks.sort_by_key(|&rank| Reverse(counts[rank]));
    for k in [6, 10, 20, 33, 50, 100, 1000, 5000] {
        let shape = syntax::shape(&k.to_string(), None::<&[&str; 3]>, &LIMIT).unwrap();
        let mut top = TopK::new(shape, &LIMIT).unwrap();
        top.add(
            &mut Vec::from_iter(draws.iter().map(|&rank| (items[rank].as_bytes(), 1))),
            |_| {},
        );
        let listed = ranks[..k]
            .iter()
            .filter(|&&rank| top.contains(items[rank].as_bytes()));
        let listed = listed.count();
        assert!(listed * 100 >= k * 95, "{listed} of {k}");
    }
}

#[test]
fn long_items_are_asked_for_but_only_as_many_as_can_be_listed() {
    let (top, item) = (new(2, 8, 7, 0.9), vec![0; 1000]);
    let items = [(&item[..], 1); 50];
    assert!(top.admit(&items, &AtMost(top.memory() + 2000)).is_ok());
    assert!(top.admit(&items, &AtMost(top.memory() + 1999)).is_err());
}

#[test]
fn a_damaged_value_is_refused_or_works() {
    let pairs = pairs(&mut fastrand::Rng::with_seed(5));
    let mut top = new(4, 3, 2, 0.9);
    add(&mut top, &pairs);
    damage(&top, |top| {
        let mut copy = reloaded(top);
        assert_eq!(add(top, &pairs), add(&mut copy, &pairs));
        assert_eq!(list(top), list(&copy));
    });
}
