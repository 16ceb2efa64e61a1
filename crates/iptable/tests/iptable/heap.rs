//! Memory accounting and defragmenting, each checked against the other.

use std::collections::HashSet;

use bloomrange_base::Defragmenter;
use bloomrange_iptable::{Address, CLIENT, Range, Stored, Table};

use crate::naive::{Source, borrowed, load};

/// Notes every block that it is shown, and is always out of time.
#[derive(Default)]
struct Census {
    blocks: HashSet<usize>,
    bytes: usize,
}

impl Census {
    fn note<T: ?Sized>(&mut self, block: &T) {
        assert!(align_of_val(block) <= 8);
        let size = size_of_val(block);
        if size > 0 {
            assert!(self.blocks.insert(std::ptr::from_ref(block).addr()));
            self.bytes += size.next_multiple_of((size.next_power_of_two() / 8).max(8));
        }
    }
}

impl Defragmenter for Census {
    fn move_slice<T>(&mut self, block: &mut Box<[T]>) {
        self.note(&**block);
    }

    fn move_box<T>(&mut self, block: &mut Box<T>) {
        self.note(&**block);
    }

    fn out_of_time(&mut self) -> bool {
        true
    }
}

fn assert_accounted(table: &mut Table) {
    let (mut census, mut cursor) = (Census::default(), Some(0));
    while let Some(at) = cursor {
        let before = census.blocks.len();
        cursor = table.defragment(at, &mut census);
        assert!(census.blocks.len() - before < 600);
    }
    assert_eq!(table.memory(), Table::default().memory() + census.bytes);
}

#[test]
fn a_resumed_sweep_shows_each_block_once_and_they_add_up_to_the_memory() {
    for seed in 0..4 {
        let (mut source, mut table) = (Source::new(seed, 30_000, 2), Table::default());
        let ranges: Vec<_> = (0..60_000).map(|_| source.range()).collect();
        for &range in &ranges {
            table
                .set(
                    range,
                    source.expiry(0),
                    &borrowed(&source.record()),
                    0,
                    &CLIENT,
                )
                .unwrap();
        }
        assert_accounted(&mut table);
        assert_accounted(
            load(Stored::from(table.clone()).chunks())
                .table_mut()
                .unwrap(),
        );
        for ranges in ranges.chunks(20_000) {
            ranges.iter().for_each(|&range| _ = table.remove(range, 0));
            assert_accounted(&mut table);
        }
    }
}

#[test]
fn a_table_is_compact_in_any_order_of_arrival() {
    let mut ranges: Vec<_> = (0..50_000)
        .map(|n| Range::v4(n * 1000, n * 1000 + n % 999).unwrap())
        .collect();
    for order in ["ascending", "descending", "random"] {
        match order {
            "descending" => ranges.reverse(),
            "random" => fastrand::Rng::with_seed(1).shuffle(&mut ranges),
            _ => {}
        }
        let mut table = Table::default();
        for range in &ranges {
            let value = [(range.last_bits() % 251) as u8];
            table
                .set(*range, None, &[(b"v", &value)], 0, &CLIENT)
                .unwrap();
        }
        assert!(
            table.memory() < 8 * ranges.len(),
            "{order}: {}",
            table.memory()
        );
    }
}

#[test]
fn a_blocklist_under_steady_churn_holds_steady_memory() {
    const LIFETIME: u64 = 10_000;
    let (mut table, mut random, mut sizes) =
        (Table::default(), fastrand::Rng::with_seed(1), Vec::new());
    for now in 1..=30 * LIFETIME {
        let (range, case) = (Address::v4(random.u32(..)).into(), format!("{now:08}"));
        let name = format!("day{}", now / 1000);
        let expiry = Some(now + random.u64(1..2 * LIFETIME));
        table
            .set(
                range,
                expiry,
                &[(name.as_bytes(), case.as_bytes())],
                now,
                &CLIENT,
            )
            .unwrap();
        while !table.reclaim(now, 16).is_empty() {}
        if now % LIFETIME == 0 {
            sizes.push(table.memory());
        }
    }
    assert!(
        sizes[4..].iter().all(|&size| size < sizes[3] * 11 / 10),
        "{sizes:?}"
    );
    assert!(table.field_names().len() <= 21);
}
