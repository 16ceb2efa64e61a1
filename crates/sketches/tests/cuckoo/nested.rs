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
