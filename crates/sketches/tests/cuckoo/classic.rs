//! The classic layout, where it differs from RedisBloom on purpose. The server's tests compare bytes.

use std::iter::repeat_n;

use bloomrange_base::{AtMost, Unlimited, Value, catalog};
use bloomrange_sketches::cuckoo::{Adding, Filter, Outcome, Refusal};

use crate::support::*;

#[test]
fn an_item_whose_buckets_coincide_is_counted_once() {
    for number in 0..50 {
        let mut filter = classic(4, 2, 1);
        add_all(&mut filter, [number].into_iter());
        assert_eq!(filter.count(&item(number)), 1);
    }
}

#[test]
fn the_table_limit_refuses_only_what_needs_another_table() {
    let rules = Adding {
        max_tables: 4,
        ..Adding::COPIES
    };
    let items: Vec<_> = repeat_n(0, 20).chain([1]).map(item).collect();
    let (mut filter, mut outcomes) = (classic(1024, 2, 1), [Outcome::Present; 21]);
    let refusal = filter.add(&items, rules, &AtMost(u64::MAX), &mut outcomes);
    assert_eq!(refusal, Some(Refusal::TooManyTables));
    assert_eq!(outcomes[15..17], [Outcome::Added, Outcome::Refused]);
    assert_eq!((outcomes[20], filter.report().tables), (Outcome::Added, 4));
    // A replica follows its primary, whatever its own setting is.
    assert_eq!(filter.add(&items, rules, &Unlimited, &mut outcomes), None);
}

/// The second table has 8 GiB, of which this touches two pages. The ninth copy has no slot.
#[test]
fn a_table_beyond_4_gib_loses_no_copy() {
    let mut filter = classic(262_144, 2, 32_768);
    add_all(&mut filter, repeat_n(0, 8));
    let mut outcome = [Outcome::Added];
    let refusal = filter.add(&[item(0)], Adding::COPIES, &AtMost(1 << 34), &mut outcome);
    assert!(matches!(refusal, Some(Refusal::NoMemory(_))));
    assert_eq!(filter.count(&item(0)), 8);
}

#[test]
fn the_old_encoding_and_tables_of_the_wrong_size_are_refused() {
    let whole = saved(&classic(64, 2, 1));
    let load = |bytes: &[u8], version| {
        Filter::load(&mut &*bytes, &catalog::CLASSIC_CUCKOO, version, &Unlimited).map(drop)
    };
    assert_eq!(load(&whole, 4), Ok(()));
    assert!(load(&whole, 3).is_err() && load(&whole, 5).is_err());
    // The tables, the buckets, the bucket size, the table's buckets and its length.
    for field in [0, 1, 4, 7, 8] {
        for value in [0, 3, 16] {
            let mut bytes = whole.clone();
            bytes[8 * field] = value;
            assert!(load(&bytes, 4).is_err(), "field {field} as {value}");
        }
    }
}
