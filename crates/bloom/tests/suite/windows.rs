//! Windows, with a clock that the test moves.

use std::collections::HashMap;

use bloomrange_base::{Unlimited, Value};
use bloomrange_bloom::{Filter, When};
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
fn back_filling_after_the_clock_steps_back_does_not_shorten_another_items_time() {
    let mut filter = new(window(EXACT, 1000, 80, 8));
    (0..9).for_each(|slice| add(&mut filter, slice..slice + 1, START + slice * 10_000));
    let now = START + 80_000 - 90_000;
    add(&mut filter, 100..101, now);
    let when = When {
        at: now - 75_000,
        now,
    };
    filter.add(&[101_u64.to_be_bytes()], when, &Unlimited, &mut [false]);
    assert!(holds(&filter, 100, now + 10_000) && holds(&filter, 100, now + 80_000));
}

/// An item's age is its age when it was added, and then every step that the clock takes forward.
#[test]
fn no_item_is_lost_within_its_window_under_random_clock_steps_back_fills_and_upkeep() {
    for seed in 0..3000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (seconds, slices) = (random.u32(1..100), random.u32(1..10));
        let spec = window(EXACT, 50, seconds, slices);
        let (mut filter, mut replica) = (new(spec), new(spec));
        let (length, mut now, mut ages) = (u64::from(seconds) * 1000, START, HashMap::new());
        for number in 0..80_u64 {
            let forward = match random.u8(..20) {
                0 => YEAR,
                1 => random.u64(..3 * length),
                _ => random.u64(..length / u64::from(slices) * 3 / 2),
            };
            match random.u8(..20) {
                0 => now -= YEAR.min(now - length),
                1 | 2 => now -= random.u64(..3 * length).min(now - length),
                _ => {
                    now += forward;
                    ages.values_mut().for_each(|age| *age += forward);
                }
            }
            let is_upkeep = random.u8(..5) == 0;
            let is_due = filter.next_expiry().is_some_and(|expiry| expiry <= now);
            if (is_due || !is_upkeep) && filter.turn(now).is_some() {
                replica.turn(now);
            }
            assert!(filter.next_expiry().is_none_or(|expiry| expiry > now));
            if !is_upkeep {
                let age = if random.bool() {
                    0
                } else {
                    random.u64(..=length)
                };
                let (at, item) = (now - age, [number.to_be_bytes()]);
                assert!(
                    filter
                        .add(&item, When { at, now }, &Unlimited, &mut [false])
                        .changed
                );
                replica.add(&item, When { at, now: at }, &Unlimited, &mut [false]);
                ages.insert(number, age);
            }
            ages.retain(|_, age| *age <= length);
            for (&number, age) in &ages {
                assert!(holds(&filter, number, now + (length - age)), "seed {seed}");
            }
        }
        assert_eq!(digest(&filter), digest(&replica), "seed {seed}");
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
