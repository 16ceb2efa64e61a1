//! A lookup searches each layer, so their number must follow the depth of the unexpired ranges.

use bloomrange_iptable::{Address, CLIENT, Range, Table};

const BACKLOG: u32 = 200_000;

fn set(table: &mut Table, range: Range, expires_at: Option<u64>, now: u64) {
    table.set(range, expires_at, &[], now, &CLIENT).unwrap();
}

fn with_backlog() -> Table {
    let mut table = Table::default();
    (0..BACKLOG).for_each(|n| set(&mut table, Address::v4(n * 7).into(), Some(1), 0));
    table
}

#[test]
fn short_ranges_do_not_pile_up_behind_a_backlog_on_a_primary_or_its_replica() {
    let shapes: [fn(u32) -> Range; 3] = [
        |n| Range::v4(0, 1000 + n).unwrap(),
        |n| Range::v4(u32::MAX - n, u32::MAX).unwrap(),
        |n| Range::v6(0, n.into()).unwrap(),
    ];
    for shape in shapes {
        let mut primary = with_backlog();
        let mut replica = primary.clone();
        for n in 0..10_000 {
            let now = u64::from(n) + 10;
            set(&mut primary, shape(n), Some(now + 50), now);
            set(&mut replica, shape(n), Some(now + 50), 0);
            for range in primary.reclaim(now, 16) {
                assert!(replica.remove(range, 0).is_some());
            }
            assert!(primary.layers().max(replica.layers()) <= 52, "after {n}");
        }
        assert!(primary.counts(10_010).expired > 10_000);
    }
}

#[test]
fn ranges_that_outlive_a_pile_do_not_keep_its_layers() {
    let mut table = Table::default();
    for level in 0..200 {
        set(
            &mut table,
            Range::v4(0, 1000 + level).unwrap(),
            Some(100),
            0,
        );
        set(&mut table, Address::v4(level).into(), None, 0);
    }
    assert!(table.layers() > 200);
    while !table.reclaim(100, 16).is_empty() {}
    assert_eq!((table.counts(100).live(), table.layers()), (200, 1));
}
