//! Joining filters.

use std::ops::Range;

use bloomrange_base::Unlimited;
use bloomrange_bloom::{Error, Filter, Kind, Spec};

use crate::support::*;

fn filled(spec: Spec, numbers: Range<u64>) -> Filter {
    let mut filter = new(spec);
    add(&mut filter, numbers, 0);
    filter
}

#[test]
fn a_union_holds_every_item_and_counts_shared_ones_once() {
    for kind in [Kind::Blocked, Kind::Classic] {
        let spec = Spec {
            kind,
            ..scaling(0.001, 100_000)
        };
        let union = Filter::union(
            &[&filled(spec, 0..60_000), &filled(spec, 30_000..90_000)],
            &Unlimited,
        )
        .unwrap();
        assert_holds(&union, 0..90_000, 0);
        assert!(
            union.counts(0).items.abs_diff(90_000) < 500,
            "{:?}",
            union.counts(0)
        );
        assert!(union.arrays().eq(filled(spec, 0..90_000).arrays()));
    }
}

#[test]
fn overlapping_parts_that_just_fill_the_capacity_are_taken() {
    for capacity in [3, 30, 1_000, 30_000, 300_000] {
        let spec = nonscaling(0.01, capacity);
        let mut union = filled(spec, 0..capacity * 2 / 3);
        assert_eq!(
            union.merge(&[&filled(spec, capacity / 3..capacity)]),
            Ok(true),
            "{capacity}"
        );
        assert_keeps_rate(&union, 0);
    }
}

#[test]
fn a_refused_merge_gives_the_reason_and_changes_nothing() {
    let spec = scaling(0.01, 1_000);
    let sources = [
        (filled(spec, 1_000..1_500), "pass its capacity"),
        (filled(spec, 0..2_000), "has grown"),
        (new(scaling(0.01, 1_001)), "not reserved identically"),
        (new(scaling(0.010_01, 1_000)), "not reserved identically"),
        (
            new(Spec {
                expansion: 3,
                ..spec
            }),
            "not reserved identically",
        ),
        (
            new(Spec {
                kind: Kind::Classic,
                ..spec
            }),
            "not reserved identically",
        ),
        (new(window(0.01, 1_000, 60, 8)), "has a window"),
    ];
    let mut target = filled(spec, 0..600);
    let before = digest(&target);
    for (source, reason) in sources {
        let refusal = target.merge(&[&filled(spec, 600..610), &source]);
        assert!(
            matches!(refusal, Err(Error::CannotMerge(text)) if text.contains(reason)),
            "{refusal:?}"
        );
        assert!(digest(&target) == before);
    }
    assert_eq!(target.merge(&[&filled(spec, 0..300)]), Ok(false));
}
