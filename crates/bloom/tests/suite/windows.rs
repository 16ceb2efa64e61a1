//! Windows, with a clock that the test moves.

use std::collections::HashMap;

use bloomrange_bloom::{Filter, Unlimited, When};
use proptest::prelude::*;

use crate::support::*;

const START: u64 = 1_800_000_000_000;
const YEAR: u64 = 365 * 86_400_000;
/// So low that any false positive in these tests is a fault.
const EXACT: f64 = 1e-15;

fn holds(filter: &Filter, number: u64, now: u64) -> bool {
    count_found(filter, number..number + 1, now) == 1
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn an_item_lasts_a_window_from_its_last_add_and_at_most_a_slice_more(
        seconds in 1..20_u32,
        slices in 1..12_u32,
        // The wait and the age of the add, in thousandths of the window; the item.
        steps in prop::collection::vec((prop_oneof![9 => 0..150_u64, 1 => 0..2500_u64], prop_oneof![3 => Just(0), 1 => 0..=1000_u64], 0..30_u64), 1..120),
    ) {
        let (mut filter, mut replica) = (new(window(EXACT, 8, seconds, slices)), new(window(EXACT, 8, seconds, slices)));
        let length = u64::from(seconds) * 1000;
        let (mut now, mut last_added) = (START, HashMap::new());
        for (wait, age, number) in steps {
            now += wait * length / 1000;
            let (at, item, mut present) = (now - age * length / 1000, [number.to_be_bytes()], [false]);
            let was_there = holds(&filter, number, now);
            let added = filter.add(&item, When { at, now }, &Unlimited, &mut present);
            prop_assert_eq!((added.taken, present[0]), (1, was_there));
            if added.changed {
                replica.add(&item, When { at, now: at }, &Unlimited, &mut present);
            }
            last_added.entry(number).and_modify(|last| *last = at.max(*last)).or_insert(at);

            for (&number, &at) in &last_added {
                let (kept_until, gone_from) = (at + length, at + length + length.div_ceil(slices.into()));
                prop_assert!(now > kept_until || holds(&filter, number, now) && holds(&filter, number, kept_until));
                prop_assert!(!holds(&filter, number, gone_from.max(now)));
            }
        }
        prop_assert_eq!(digest(&filter), digest(&replica));
    }

    #[test]
    fn an_add_stores_and_the_ring_stays_bounded_whatever_the_clock_does(
        slices in 1..6_u32,
        steps in prop::collection::vec(prop_oneof![6 => 0..4_000_i64, 3 => -12_000..12_000_i64, 1 => Just(YEAR as i64), 1 => Just(-(YEAR as i64))], 1..40),
    ) {
        let (mut filter, mut now) = (new(window(EXACT, 1000, 10, slices)), START);
        for (number, step) in (0..).zip(steps) {
            now = now.saturating_add_signed(step);
            add(&mut filter, number..number + 1, now);
            prop_assert!(holds(&filter, number, now) && holds(&filter, number, now + 10_000));
            prop_assert!(filter.counts(0).links <= slices as usize + 1);
        }
    }
}

#[test]
fn a_window_forgets_again_after_a_clock_jump_is_corrected() {
    let mut filter = new(window(EXACT, 1000, 8, 8));
    add(&mut filter, 0..1, START + YEAR);
    for second in 1..40 {
        let now = START + second * 1000;
        add(&mut filter, second..second + 1, now);
        assert_holds(&filter, second.saturating_sub(8).max(1)..second + 1, now);
        assert_eq!(
            count_found(&filter, 1..second.saturating_sub(8).max(1), now),
            0
        );
    }
    assert!(!holds(&filter, 0, START + 40_000));
}

/// Feeds slices of one second each, and checks all that must be in the window after every one.
fn turn(filter: &mut Filter, arrivals: &[u64], mut after_slice: impl FnMut(&Filter, u64)) {
    let mut firsts = vec![0];
    for (second, count) in arrivals.iter().enumerate() {
        let (now, first) = (START + second as u64 * 1000, firsts[second]);
        add(filter, first..first + count, now);
        firsts.push(first + count);
        assert_holds(filter, firsts[second.saturating_sub(8)]..first + count, now);
        after_slice(filter, now);
    }
}

#[test]
fn the_whole_ring_keeps_its_rate_under_steady_and_bursty_arrivals() {
    let bursty = [
        5_000, 400_000, 0, 100, 60_000, 5_000, 200_000, 200_000, 1, 5_000, 90_000, 5_000,
    ];
    for (rate, arrivals) in [
        (0.01, [5_000; 12]),
        (0.01, bursty),
        (0.001, bursty),
        (0.25, [50_000; 12]),
    ] {
        turn(
            &mut new(window(rate, 40_000, 8, 8)),
            &arrivals,
            |filter, now| {
                assert_keeps_rate(filter, now);
            },
        );
    }
}

#[test]
fn memory_follows_the_arrivals() {
    let memory_after = |arrivals: &[u64]| {
        let mut filter = new(window(0.001, 80_000, 8, 8));
        turn(&mut filter, arrivals, |_, _| {});
        filter.memory() as f64
    };
    let at_capacity = memory_after(&[10_000; 12]);
    assert!(memory_after(&[11_000; 12]) < 1.15 * at_capacity);
    assert!(memory_after(&[100_000; 14]) < 10.5 * at_capacity);
    let past_burst = [&[500_000][..], &[10_000; 12]].concat();
    assert!(memory_after(&past_burst) < 1.01 * at_capacity);
}

#[test]
fn a_renewed_item_counts_once_in_each_slice() {
    let mut filter = new(window(EXACT, 100, 8, 8));
    let changes = [0, 500, 1000, 1999].map(|time| try_add(&mut filter, 0..1, START + time).changed);
    assert_eq!(changes, [true, false, true, false]);
    assert_eq!(
        [2_000, 9_000, 10_000].map(|time| filter.counts(START + time).items),
        [2, 1, 0]
    );
}
