//! The stored format: its bytes, and what its reader makes of hostile ones.

use bloomrange_base::{Chunk, Unlimited};
use bloomrange_iptable::{Builder, CLIENT, ChunkError, Range, Stored, Table, WriteError};

use crate::naive::{Item, Naive, Source, borrowed, items, load};

/// Version 1, written out from docs/design-ip-tables.md. Every release must load it.
const VERSION_1: &[&[u8]] = &[
    b"BRIP\x01\x00\x00",
    b"\x10\x19\x05\x18\x01\x02\x00\x02cc\x02NA\x01\x00\x00",
    b"\x1c\x00\x07\xe8\x07\x01\x00\x03ban",
    b"\x10\x18\x01\x08\x01\x00",
    b"\x02\x08\x01\x00",
    b"\x21\x00\x00\x00\x00",
    b"\x01\0\0\0\0\0\0\0\0",
];

fn sealed(body: &[u8]) -> Vec<u8> {
    [body, &crc32fast::hash(body).to_le_bytes()].concat()
}

fn chunks_of(items: &[Item]) -> Vec<Chunk> {
    let mut builder = Builder::new();
    for (range, expiry, record) in items {
        let record = builder.record(&borrowed(record)).unwrap();
        builder.add(*range, record, *expiry).unwrap();
    }
    builder.finish().unwrap().chunks().collect()
}

#[test]
fn version_1_loads_and_is_what_we_write() {
    let field = |name: &str, value: &str| (name.into(), value.into());
    let country = vec![field("cc", "NA"), field("", "")];
    let expected: Vec<Item> = vec![
        ("10.0.0.0/8".parse().unwrap(), None, country.clone()),
        (
            "10.0.0.7".parse().unwrap(),
            Some(1000),
            vec![field("cc", "ban")],
        ),
        ("11.0.0.7-11.0.1.6".parse().unwrap(), None, Vec::new()),
        ("11.0.1.7-11.0.2.6".parse().unwrap(), None, country.clone()),
        ("::/0".parse().unwrap(), None, country),
    ];
    let data = sealed(&VERSION_1.concat());
    let stored = Stored::from_first_chunk(None, &data, &CLIENT).unwrap();
    assert_eq!(items(stored.table().unwrap()), expected);
    let cursor = 3 << 32 | u64::from(crc32fast::hash(&VERSION_1.concat()));
    assert_eq!(chunks_of(&expected), [Chunk { cursor, data }]);
}

#[test]
fn a_garbled_chunk_with_a_right_checksum_is_refused_or_makes_a_sound_table() {
    let (mut accepted, mut refused) = (0, 0);
    for seed in 0..40 {
        let mut source = Source::new(seed, 50, 5);
        let rows: Vec<_> = (0..30)
            .map(|_| (source.range(), source.expiry(0), source.record()))
            .collect();
        let data = chunks_of(&rows).remove(0).data;
        for _ in 0..500 {
            let mut body = data[..data.len() - 4].to_vec();
            let (at, byte) = (source.random.usize(5..body.len() - 3), source.random.u8(..));
            body.splice(at..at + source.random.usize(..3), [byte]);
            let Ok(mut stored) = Stored::from_first_chunk(None, &sealed(&body), &Unlimited) else {
                refused += 1;
                continue;
            };
            let Some(table) = stored.table_mut() else {
                continue;
            };
            accepted += 1;
            let rows = items(table)
                .into_iter()
                .map(|(range, expiry, record)| (range, (expiry, record)));
            let naive = Naive(rows.collect());
            naive.assert_same(table, 1000);
            assert!(
                naive
                    .0
                    .keys()
                    .all(|&range| table.remove(range, 0).is_some())
            );
            Naive::default().assert_same(table, 0);
        }
    }
    assert!(accepted > 500 && refused > 500, "{accepted}, {refused}");
}

#[test]
fn piles_past_the_limit_are_refused_when_built_and_when_loaded() {
    let pile = |depth| {
        Vec::from_iter((0..depth).map(|last| (Range::v4(0, last).unwrap(), None, Vec::new())))
    };
    let chunk = chunks_of(&pile(256)).remove(0);
    let too_deep = |last, limit| WriteError::TooDeep {
        range: Range::v4(0, last).unwrap(),
        limit,
    };
    let mut table = Table::default();
    for (range, ..) in pile(1025) {
        table.set(range, None, &[], 0, &Unlimited).unwrap();
    }
    let deep = Stored::from(table).chunks().next().unwrap();
    let refusal = Stored::from_first_chunk(None, &deep.data, &CLIENT).err();
    assert_eq!(refusal, Some(ChunkError::Refused(too_deep(1024, 1024))));
    let stored = Stored::from_first_chunk(None, &deep.data, &Unlimited).unwrap();
    assert_eq!(items(stored.table().unwrap()), pile(1025));
    assert_eq!(items(load([chunk]).table().unwrap()), pile(256));

    let mut builder = Builder::new();
    let record = builder.record(&[]).unwrap();
    pile(257)
        .iter()
        .for_each(|item| builder.add(item.0, record, None).unwrap());
    assert_eq!(builder.finish().err(), Some(too_deep(256, 256)));
}

#[test]
fn the_builder_keeps_the_last_of_a_repeated_range_and_counts_what_is_left() {
    let mut builder = Builder::new();
    for (range, name) in [("::1", "a"), ("5", "gone"), ("::1", "a"), ("5", "b")] {
        let record = builder.record(&[(name.as_bytes(), b"x")]).unwrap();
        builder.add(range.parse().unwrap(), record, None).unwrap();
    }
    let built = builder.finish().unwrap();
    let summary = built.summary();
    assert_eq!(
        (summary.repeated, summary.replaced, summary.records),
        (2, 1, 2)
    );
    assert!(summary.field_names.iter().eq([b"a", b"b"]));
    assert_eq!(
        load(built.chunks()).table().unwrap().counts(0),
        summary.counts
    );
}
