use bloomrange_base::{RdbWriter, Unlimited};
use bloomrange_sketches::Grid;
use bloomrange_sketches::count_min::{CountMin, Term, syntax};

use crate::support::*;

struct Naive {
    grid: Grid,
    count: i64,
    counters: Vec<u32>,
}

impl Naive {
    fn increment(&mut self, item: &[u8], amount: u64) -> u32 {
        self.count = self.count.saturating_add(amount as i64);
        let raise = |row: u64| {
            let column = u64::from(murmur2::murmur2(item, row as u32)) % self.grid.width;
            let counter = &mut self.counters[(row * self.grid.width + column) as usize];
            *counter = (u64::from(*counter) + amount).min(u32::MAX.into()) as u32;
            *counter
        };
        (0..self.grid.depth).map(raise).min().unwrap()
    }

    fn sum(terms: &[(&Self, i64)]) -> Option<Self> {
        let sum = |value: &dyn Fn(&Self) -> i64| {
            (terms.iter()).try_fold(0_i64, |sum, (source, weight)| {
                sum.checked_add(value(source).checked_mul(*weight)?)
            })
        };
        Some(Self {
            grid: terms[0].0.grid,
            count: sum(&|source| source.count).filter(|&count| count >= 0)?,
            counters: (0..terms[0].0.counters.len())
                .map(|cell| sum(&|source| source.counters[cell].into())?.try_into().ok())
                .collect::<Option<_>>()?,
        })
    }

    fn saved(&self) -> Vec<u8> {
        let mut rdb = Vec::new();
        for number in [self.grid.width, self.grid.depth, self.count as u64] {
            rdb.unsigned(number);
        }
        let counters = self.counters.iter().flat_map(|it| it.to_le_bytes());
        RdbWriter::bytes(&mut rdb, &counters.collect::<Vec<_>>());
        rdb
    }
}

fn twins(width: u64, depth: u64, seed: u64, most: u64) -> (CountMin, Naive) {
    let grid = Grid { width, depth };
    let mut sketch = CountMin::new(grid, &LIMIT).unwrap();
    let mut naive = Naive {
        grid,
        count: 0,
        counters: vec![0; (width * depth) as usize],
    };
    let mut random = fastrand::Rng::with_seed(seed);
    for length in 0..40 {
        let items: Vec<_> = (0..length)
            .map(|_| random.u8(..60).to_string().repeat(random.usize(..6)))
            .collect();
        let mut increments: Vec<_> = items
            .iter()
            .map(|item| (item.as_bytes(), random.u64(..=most)))
            .collect();
        let expected: Vec<_> = (increments.iter())
            .map(|&(item, amount)| (item, naive.increment(item, amount).into()))
            .collect();
        sketch.increment(&mut increments);
        assert_eq!(increments, expected);
        let mut asked: Vec<_> = items.iter().map(|item| (item.as_bytes(), 0)).collect();
        sketch.query(&mut asked);
        assert!(
            asked
                .iter()
                .all(|&(item, estimate)| estimate == naive.increment(item, 0))
        );
    }
    (sketch, naive)
}

#[test]
fn estimates_and_saved_bytes_are_the_naive_ones() {
    for (width, depth) in [(1, 1), (8, 3), (100, 7), (33, 8), (20_000, 20), (2, 100)] {
        for most in [3, 1 << 28, i64::MAX as u64] {
            let (sketch, naive) = twins(width, depth, 1, most);
            assert!(saved(&reloaded(&sketch)) == naive.saved());
        }
    }
}

#[test]
fn a_merge_is_the_naive_sum_or_changes_nothing() {
    let mut random = fastrand::Rng::with_seed(2);
    let sources = [
        twins(700, 3, 1, 9),
        twins(700, 3, 2, 0),
        twins(700, 3, 3, 1 << 20),
    ];
    let mut refused = 0;
    for _ in 0..300 {
        let (mut target, naive) = twins(700, 3, 4, 99);
        let (mut terms, mut naive_terms) = (Vec::new(), Vec::new());
        for _ in 0..random.usize(1..5) {
            let source = sources.get(random.usize(..4));
            let weight = random.choice([1, 1, 2, 7, 0, -1, 500, 1 << 40]).unwrap();
            naive_terms.push((source.map_or(&naive, |twins| &twins.1), weight));
            let source = source.map(|twins| &twins.0);
            terms.push(Term { source, weight });
        }
        let sum = Naive::sum(&naive_terms);
        assert_eq!(target.merge(&terms).is_ok(), sum.is_some());
        refused += usize::from(sum.is_none());
        assert!(saved(&target) == sum.unwrap_or(naive).saved());
    }
    assert!((50..250).contains(&refused));
}

#[test]
fn the_depth_is_the_halvings_that_reach_the_probability() {
    let depth = |probability: f64| {
        syntax::bounds(&"0.5", &probability.to_string())
            .unwrap()
            .depth
    };
    for power in 1..=30 {
        assert_eq!(depth(0.5_f64.powi(power)), power as u64);
        let probability = 0.1_f64.powi(power);
        assert_eq!(depth(probability), (-probability.log2()).ceil() as u64);
    }
    assert_eq!(depth(0.999_999_99), 1);
}

#[test]
fn a_depth_past_the_limit_is_taken_only_from_what_has_happened() {
    let (width, depth) = (1, 4097);
    assert!(CountMin::new(Grid { width, depth }, &LIMIT).is_err());
    let replayed = CountMin::new(Grid { width, depth }, &Unlimited).unwrap();
    assert!(load::<CountMin>(&saved(&replayed)).is_err());
}

#[test]
fn a_damaged_value_is_refused_or_works() {
    damage(&twins(4, 2, 1, 9).0, |sketch| {
        let mut increments = [(&b"a"[..], 5)];
        sketch.increment(&mut increments);
        assert!(increments[0].1 >= 5);
        let (source, weight) = (None, 1);
        sketch.merge(&[Term { source, weight }]).unwrap();
    });
}
