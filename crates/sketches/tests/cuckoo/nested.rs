//! What our layout promises about room and memory.

use std::iter::repeat_n;

use bloomrange_base::{AtMost, Unlimited, Value};
use bloomrange_sketches::cuckoo::{Adding, Outcome, Refusal};

use crate::support::*;

#[test]
fn a_reserved_filter_takes_its_whole_capacity_without_growing() {
    for rate in [0.1, 0.01, 1e-4, 1e-6] {
        for capacity in (1..200).chain([1000, 12_345, 1_000_000]) {
            let mut filter = nested(capacity, rate, 0);
            let items = capacity << 32..(capacity << 32) + capacity;
            add_all(&mut filter, items.clone());
            assert_holds(&filter, items);
            if capacity % 100 == 0 {
                assert_rate(&filter, rate);
            }
        }
    }
}

#[test]
fn copies_fit_in_the_capacity_too() {
    for copies in [2, 3, 5, 9, 100] {
        let mut filter = nested(90_000, 0.01, 0);
        let all = || (0..90_000 / copies).flat_map(|number| repeat_n(number, copies as usize));
        add_all(&mut filter, all());
        assert!(filter.memory() < 90_000 * 6, "{}", filter.memory());
        delete_all(&mut filter, all());
        assert_eq!(found(&filter, all()), 0);
    }
}

#[test]
fn ten_million_reserved_take_under_16_mb_at_one_percent() {
    let mut filter = nested(10_000_000, 0.01, 1);
    add_all(&mut filter, 0..10_000_000);
    assert_eq!(filter.report().tables, 1);
    assert!(filter.memory() <= 16_000_000, "{}", filter.memory());
    assert_holds(&filter, 0..10_000_000);
    assert_rate(&filter, 0.01);
}

#[test]
fn five_million_grown_from_the_defaults_take_under_6_bytes_each() {
    let mut filter = nested(1024, 0.01, 1);
    for size in (0..5_000_000).step_by(50_000) {
        add_all(&mut filter, size..size + 50_000);
        assert!(filter.memory() <= 6 * (size + 50_000));
    }
    assert_rate(&filter, 0.01);
}

#[test]
fn a_million_copies_take_a_counter_and_can_be_deleted_as_often() {
    for others in [0, 50, 100] {
        let mut filter = nested(100, 1e-4, 1);
        add_all(&mut filter, 0..others);
        let before = size(&filter);
        add_all(&mut filter, repeat_n(7, 1_000_000));
        assert_eq!(size(&filter), before + 32);
        assert_eq!(filter.count(&item(7)), 1_000_000 + u64::from(others > 0));
        delete_all(&mut filter, repeat_n(7, 1_000_000));
        assert_eq!(filter.count(&item(7)), u64::from(others > 0));
        assert_eq!(size(&filter), before);
    }
}

#[test]
fn a_default_filter_of_a_few_items_takes_a_few_hundred_bytes() {
    let mut filter = nested(1024, 0.01, 1);
    let reserved = size(&filter);
    for count in 1..30 {
        add_all(&mut filter, count - 1..count);
        filter = reloaded(&filter);
        assert_holds(&filter, 0..count);
        assert_eq!(filter.memory() < 600, count <= 10);
        assert_eq!(size(&filter), reserved);
    }
}

#[test]
fn adding_every_item_again_takes_no_more_memory_than_as_many_new_items() {
    let [mut again, mut new] = [(); 2].map(|()| nested(20_000, 0.01, 1));
    add_all(&mut again, (0..20_000).chain(0..20_000));
    add_all(&mut new, 0..40_000);
    assert!(
        again.memory() < new.memory() * 11 / 10,
        "{}",
        again.memory()
    );

    let mut fixed = nested(20_000, 0.01, 0);
    let (reserved, items) = (fixed.memory(), Vec::from_iter((0..20_000).map(item)));
    for _ in 0..2 {
        fixed.add(
            &items,
            Adding::COPIES,
            &Unlimited,
            &mut vec![Outcome::Added; 20_000],
        );
    }
    assert!(fixed.memory() < reserved * 12 / 10, "{}", fixed.memory());
}

#[test]
fn a_filter_never_passes_its_limit() {
    let items = Vec::from_iter((0..6000).map(|number| item(number / 6)));
    for most in (1900..9000).step_by(37) {
        for mut filter in [nested(1000, 0.01, 1), classic(1000, 2, 1)] {
            filter.add(
                &items,
                Adding::COPIES,
                &AtMost(most),
                &mut [Outcome::Added; 6000],
            );
            assert!(filter.memory() <= most, "{} of {most}", filter.memory());
        }
    }
}

#[test]
fn several_much_copied_items_share_a_tiny_filter() {
    let mut filter = nested(10, 1e-4, 0);
    add_all(
        &mut filter,
        (0..6).flat_map(|number| repeat_n(number, 1000)),
    );
    assert!((0..6).all(|number| filter.count(&item(number)) == 1000));
}

#[test]
fn memory_follows_the_items_down() {
    for expansion in [1, 4, 256] {
        let mut filter = nested(1024, 0.01, expansion);
        add_all(&mut filter, 0..400_000);
        for left in [100_000, 10_000, 400] {
            let before = filter.report().items;
            delete_all(&mut filter, (left..before).rev());
            let fresh_twice_as_full = {
                let mut fresh = nested(1024, 0.01, expansion);
                add_all(&mut fresh, 0..2 * left);
                fresh.memory()
            };
            assert!(filter.memory() <= fresh_twice_as_full + 1000, "{left}");
            assert_holds(&filter, 0..left);
        }
    }
}

#[test]
fn compacting_drops_a_table_as_soon_as_its_entries_fit() {
    let mut filter = nested(10_000, 1e-4, 1);
    add_all(&mut filter, 0..15_000);
    assert!(filter.compact().is_none());
    delete_all(&mut filter, 0..5000);
    assert_eq!(filter.report().tables, 2);
    assert_eq!(filter.compact().unwrap().len(), 1);
    assert_holds(&filter, 5000..15_000);
}

#[test]
fn a_refused_add_changes_nothing() {
    let filters = [0, 1].map(|expansion| [nested(64, 0.01, expansion), classic(64, 2, expansion)]);
    for mut filter in filters.into_iter().flatten() {
        let (limit, mut refused) = (AtMost(1), 0);
        for number in 0..200 {
            let (before, mut outcome) = (saved(&filter), [Outcome::Added]);
            if let Some(refusal) = filter.add(&[item(number)], Adding::COPIES, &limit, &mut outcome)
            {
                assert!(refusal != Refusal::Full || filter.report().expansion == 0);
                assert_eq!((outcome, saved(&filter)), ([Outcome::Refused], before));
                refused += 1;
            }
        }
        assert!(refused > 100);
    }
}

#[test]
fn an_item_is_new_only_once_in_a_batch() {
    for mut filter in [nested(10, 1e-6, 1), classic(100_000, 2, 1)] {
        let items: Vec<_> = (0..300).map(|number| item(number % 100)).collect();
        let mut outcomes = [Outcome::Refused; 300];
        filter.add(&items, Adding::ONLY_NEW, &Unlimited, &mut outcomes);
        assert_eq!(outcomes[..100], [Outcome::Added; 100]);
        assert_eq!(outcomes[100..], [Outcome::Present; 200]);
    }
}

/// In a tiny table that happens by chance.
#[test]
fn items_that_crowd_a_few_buckets_go_to_the_stash() {
    let mut stashed = 0;
    for start in (0..3000).map(|trial| trial * 100) {
        let mut filter = nested(17, 1e-4, 0);
        let empty = filter.memory();
        add_all(&mut filter, start..start + 17);
        stashed += u32::from(filter.memory() > empty);
        let mut filter = reloaded(&filter);
        assert_holds(&filter, start..start + 17);
        delete_all(&mut filter, start..start + 17);
        assert_eq!(filter.memory(), empty);
    }
    assert!(stashed > 0, "no trial used the stash");
}
