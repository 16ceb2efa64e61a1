use std::ops::Range;

use bloomrange_base::{Unlimited, Value};
use bloomrange_sketches::cuckoo::{Adding, Filter, Kind, Outcome, Spec};

pub fn nested(capacity: u64, error_rate: f64, expansion: u16) -> Filter {
    make(capacity, expansion, Kind::Nested { error_rate })
}

pub fn classic(capacity: u64, bucket_size: u8, expansion: u16) -> Filter {
    let kind = Kind::Classic {
        bucket_size,
        max_iterations: 20,
    };
    make(capacity, expansion, kind)
}

fn make(capacity: u64, expansion: u16, kind: Kind) -> Filter {
    let spec = Spec {
        capacity,
        expansion,
        kind,
    };
    Filter::new(spec, &Unlimited).unwrap()
}

/// Longer than a word, so that the hash is no one-to-one function of the number.
pub fn item(number: u64) -> [u8; 13] {
    let mut item = *b"item:00000000";
    item[5..].copy_from_slice(&number.to_le_bytes());
    item
}

fn in_batches(mut numbers: impl Iterator<Item = u64>, mut run: impl FnMut(&[[u8; 13]])) {
    loop {
        match &*numbers.by_ref().take(300).map(item).collect::<Vec<_>>() {
            [] => return,
            items => run(items),
        }
    }
}

pub fn add_all(filter: &mut Filter, numbers: impl Iterator<Item = u64>) {
    in_batches(numbers, |items| {
        let mut outcomes = vec![Outcome::Refused; items.len()];
        let refusal = filter.add(items, Adding::COPIES, &Unlimited, &mut outcomes);
        assert_eq!(refusal, None);
    });
}

pub fn delete_all(filter: &mut Filter, numbers: impl Iterator<Item = u64>) {
    for number in numbers {
        assert!(filter.delete(&item(number)).is_some(), "lost {number}");
    }
}

pub fn found(filter: &Filter, numbers: impl Iterator<Item = u64>) -> u64 {
    let mut total = 0;
    in_batches(numbers, |items| {
        let mut found = vec![false; items.len()];
        filter.contains(items, &mut found);
        total += found.iter().filter(|&&found| found).count() as u64;
    });
    total
}

pub fn assert_holds(filter: &Filter, numbers: Range<u64>) {
    assert_eq!(found(filter, numbers.clone()), numbers.end - numbers.start);
}

/// Both as the filter reckons it, and as measured on items that no test adds.
pub fn assert_rate(filter: &Filter, rate: f64) {
    let estimate = filter.error_rates().1;
    assert!(estimate <= rate, "estimated {estimate}, asked {rate}");
    let trials = (200.0 / rate).min(5e6);
    let wrong = found(filter, (1 << 60)..(1 << 60) + trials as u64) as f64;
    let expected = estimate * trials;
    assert!(
        wrong <= expected + 4.0 * expected.sqrt() + 2.0,
        "{wrong} wrong of {trials}, where {expected} were expected at {rate}"
    );
}

/// With the array that a small filter allocates only when it needs it.
pub fn size(filter: &Filter) -> u64 {
    filter.memory() + filter.report().deferred_bytes
}

pub fn saved(value: &impl Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.save(&mut bytes);
    bytes
}

pub fn reloaded<V: Value>(value: &V) -> V {
    let stored = value.stored_type();
    V::load(&mut &saved(value)[..], stored, stored.version, &Unlimited).unwrap()
}
