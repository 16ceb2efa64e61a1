//! No false negative, and no more false positives than were asked for.

use bloomrange_base::{Unlimited, Value};
use bloomrange_bloom::{Error, Filter, Spec};

use crate::support::*;

const RATES: [f64; 7] = [0.25, 0.1, 0.01, 0.002, 0.001, 1e-4, 1e-6];
const CAPACITIES: [u64; 7] = [1, 2, 10, 100, 1_000, 100_000, 10_000_000];

fn fill_up(spec: Spec, first: u64) -> Filter {
    let mut filter = new(spec);
    let added = try_add(&mut filter, first..ABSENT, 0);
    assert_eq!(
        (added.error, filter.counts(0).items),
        (Some(Error::Full), spec.capacity)
    );
    assert_holds(&filter, first..first + added.taken as u64, 0);
    filter
}

#[test]
fn full_nonscaling_filters_keep_their_rate() {
    for rate in RATES {
        for capacity in CAPACITIES {
            let measured = assert_keeps_rate(&fill_up(nonscaling(rate, capacity), 0), 0);
            println!("asked {rate}, capacity {capacity}: measured {measured}");
        }
    }
}

#[test]
fn small_filters_keep_their_rate_whatever_their_items() {
    for (rate, capacity) in [
        (0.25, 150),
        (0.01, 100),
        (0.001, 100),
        (0.001, 1_000),
        (1e-4, 70),
    ] {
        for first in (0..40).map(|run| run << 20) {
            assert_keeps_rate(&fill_up(nonscaling(rate, capacity), first), 0);
        }
    }
}

#[test]
fn chains_grown_ten_thousand_fold_keep_their_rate() {
    let chains = [
        (0.25, 100, 2),
        (0.01, 1, 2),
        (0.01, 1_000, 2),
        (0.001, 100, 4),
        (0.01, 10, 1),
        (1e-6, 10, 10),
    ];
    for (rate, capacity, expansion) in chains {
        let mut filter = new(Spec {
            expansion,
            ..scaling(rate, capacity)
        });
        add(&mut filter, 0..capacity * 10_000, 0);
        assert_holds(&filter, 0..capacity * 10_000, 0);
        let measured = assert_keeps_rate(&filter, 0);
        println!("asked {rate}, grown from {capacity} by {expansion}: measured {measured}");
    }
}

#[test]
fn expansion_one_takes_ten_million_items_in_few_links() {
    let mut filter = new(Spec {
        expansion: 1,
        ..scaling(0.01, 100)
    });
    add(&mut filter, 0..10_000_000, 0);
    // 32 links of 100, then 16 that double.
    assert_eq!(filter.counts(0).links, 48);
    assert_holds(&filter, 9_000_000..10_000_000, 0);
    assert_keeps_rate(&filter, 0);
}

#[test]
fn the_estimated_rate_is_the_measured_one() {
    for spec in [nonscaling(0.01, 500_000), scaling(0.05, 20_000)] {
        let mut filter = new(spec);
        add(&mut filter, 0..450_000, 0);
        let measured = count_found(&filter, ABSENT..ABSENT + 4_000_000, 0) as f64 / 4e6;
        let estimated = filter.report(0).present_error_rate();
        assert!(
            (estimated / measured - 1.0).abs() < 0.06,
            "{estimated} for {measured}"
        );
    }
}

#[test]
fn the_lowest_rate_works_and_a_lower_one_is_refused() {
    let mut filter = new(scaling(Spec::MIN_ERROR_RATE, 10));
    add(&mut filter, 0..100_000, 0);
    assert_holds(&filter, 0..100_000, 0);
    assert_eq!(count_found(&filter, ABSENT..ABSENT + 1_000_000, 0), 0);
    assert!(matches!(
        Filter::new(scaling(9e-25, 10), &Unlimited),
        Err(Error::BadSpec(_))
    ));
}

#[test]
fn memory_stays_near_the_classic_layouts() {
    let bits_per_item = |spec: Spec| new(spec).memory() as f64 * 8.0 / spec.capacity as f64;
    let classic = |rate: f64| -rate.log2() / std::f64::consts::LN_2;
    for rate in (0..=40).map(|step| 0.01 * 10_f64.powf(-f64::from(step) / 20.0)) {
        assert!(
            bits_per_item(scaling(rate, 1_000_000)) <= 1.05 * classic(rate / 2.0),
            "{rate}"
        );
        assert!(
            bits_per_item(nonscaling(rate, 1_000_000)) <= 1.10 * classic(rate),
            "{rate}"
        );
    }
}
