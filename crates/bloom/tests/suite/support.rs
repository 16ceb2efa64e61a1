use std::ops::Range;

use bloomrange_base::{Unlimited, Value};
use bloomrange_bloom::{Added, Filter, Kind, Span, Spec, When};
use proptest::test_runner::{Config, RngSeed};

/// No item with a number from here on is ever added.
pub const ABSENT: u64 = 1 << 40;

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn scaling(error_rate: f64, capacity: u64) -> Spec {
    Spec {
        error_rate,
        capacity,
        expansion: 2,
        scaling: true,
        kind: Kind::Blocked,
    }
}

pub fn nonscaling(error_rate: f64, capacity: u64) -> Spec {
    Spec {
        scaling: false,
        ..scaling(error_rate, capacity)
    }
}

pub fn window(error_rate: f64, capacity: u64, seconds: u32, slices: u32) -> Spec {
    Spec {
        kind: Kind::Window(Span { seconds, slices }),
        ..scaling(error_rate, capacity)
    }
}

pub fn new(spec: Spec) -> Filter {
    Filter::new(spec, &Unlimited).unwrap()
}

/// Consecutive numbers are the hardest kind of input for a weak mix.
fn batches(numbers: Range<u64>) -> impl Iterator<Item = Vec<[u8; 8]>> {
    let end = numbers.end;
    numbers.step_by(4096).map(move |start| {
        (start..end.min(start + 4096))
            .map(u64::to_be_bytes)
            .collect()
    })
}

/// Stops at the first error.
pub fn try_add(filter: &mut Filter, numbers: Range<u64>, now: u64) -> Added {
    let mut total = Added::default();
    filter.turn(now);
    for items in batches(numbers) {
        let added = filter.add(
            &items,
            When { at: now, now },
            &Unlimited,
            &mut vec![false; items.len()],
        );
        total = total.and(added);
        if total.error.is_some() {
            break;
        }
    }
    total
}

#[track_caller]
pub fn add(filter: &mut Filter, numbers: Range<u64>, now: u64) {
    assert_eq!(try_add(filter, numbers, now).error, None);
}

pub fn count_found(filter: &Filter, numbers: Range<u64>, now: u64) -> u64 {
    let found_in = |items: Vec<[u8; 8]>| {
        let mut found = vec![false; items.len()];
        filter.contains(&items, now, &mut found);
        found.into_iter().map(u64::from).sum::<u64>()
    };
    batches(numbers).map(found_in).sum()
}

#[track_caller]
pub fn assert_holds(filter: &Filter, numbers: Range<u64>, now: u64) {
    assert_eq!(
        count_found(filter, numbers.clone(), now),
        numbers.end - numbers.start,
        "a false negative"
    );
}

/// Asks until the asked rate predicts at least 40 false positives, and allows four deviations.
#[track_caller]
pub fn assert_keeps_rate(filter: &Filter, now: u64) -> f64 {
    let spec = filter.spec();
    let queries = (40.0 / spec.error_rate).max(400_000.0);
    let expected = queries * spec.error_rate;
    let found = count_found(filter, ABSENT..ABSENT + queries as u64, now) as f64;
    assert!(
        found <= expected + 4.0 * expected.sqrt(),
        "{found} false positives of {queries}: {spec:?}"
    );
    found / queries
}

pub fn digest(filter: &Filter) -> Vec<u8> {
    let mut bytes = Vec::new();
    filter.digest(|part| bytes.extend(part));
    bytes
}
