//! IP tables from RDB values, from chunks and from arguments. The first byte picks which.

#![no_main]

use bloomrange_base::{Args, Chunk, Unlimited};
use bloomrange_fuzz::{Input, NOW, SMALL, assert_is_text, chunked, saved, seed, survives};
use bloomrange_iptable::syntax::{self, Addresses, Del, Scan, Set};
use bloomrange_iptable::{Range, Stored, Table};

bloomrange_fuzz::target!(check, seeds());

const RDB: u8 = 0;
const CHUNKS: u8 = 1;
const ARGUMENTS: u8 = 2;

const RANGES: [&str; 6] = [
    "10.0.0.0/8",
    "10.1.2.3",
    "11.0.0.0-11.0.0.77",
    "255.255.255.255",
    "::/0",
    "2001:db8::1-2001:db8::ff",
];

fn fill(table: &mut Table) {
    for (number, range) in (0..).zip(RANGES) {
        let (range, value) = (range.parse().unwrap(), [b'\t' + number as u8 % 3]);
        let expiry = (number % 2 == 1).then_some(NOW + number - 2);
        table
            .set(range, expiry, &[(b"v", &value)], NOW, &Unlimited)
            .unwrap();
        assert!(table.stored(range).is_some(), "a range is lost");
    }
}

fn sample() -> Table {
    let mut table = Table::default();
    fill(&mut table);
    table
}

fn check(input: &[u8]) {
    let Some((&kind, rest)) = input.split_first() else {
        return;
    };
    let mut input = Input {
        rest,
        mend_checksums: true,
    };
    match kind {
        RDB => input.load(0, 1).map(exercise),
        CHUNKS => load_chunks(input.chunks()),
        _ => parse(rest),
    };
}

/// Whatever was accepted must hold together, and take writes.
fn exercise(mut stored: Stored) {
    survives(&mut stored);
    let Some(table) = stored.table_mut() else {
        return;
    };
    let ranges: Vec<Range> = table.entries_after(None).map(|entry| entry.range).collect();
    assert!(ranges.is_sorted_by(|a, b| a < b));
    let counts = table.counts(NOW);
    assert_eq!(counts.live() + counts.expired, ranges.len() as u64);
    for &range in ranges.iter().take(32) {
        assert!(table.stored(range).is_some(), "a range is lost");
        table.matches(range.last().into(), NOW).count();
    }
    for &range in ranges.iter().step_by(2) {
        assert!(table.remove(range, NOW).is_some());
    }
    if let Some(&within) = ranges.first() {
        let inside = table.entries_within(within, None).count();
        assert_eq!(table.remove_within(within, NOW).0, inside as u64);
    }
    table.reclaim(NOW, usize::MAX);
    assert_eq!(table.counts(NOW).expired, 0);
    fill(table);
    survives(&mut stored);
}

fn load_chunks(mut chunks: impl Iterator<Item = Chunk>) -> Option<()> {
    let mut stored = Stored::from_first_chunk(None, &chunks.next()?.data, &SMALL).ok()?;
    for chunk in chunks {
        let before = saved(&stored);
        if stored.load_chunk(None, &chunk.data, &SMALL).is_err() {
            assert!(saved(&stored) == before, "a refused chunk left a mark");
        }
    }
    exercise(stored);
    Some(())
}

/// The input is split at spaces, and given to every command.
fn parse(input: &[u8]) -> Option<()> {
    let words: Vec<&[u8]> = input.split(|&byte| byte == b' ').collect();
    let (args, mut table) = (|| Args::new(&words), sample());
    assert_is_text(Scan::parse(args()));
    assert_is_text(syntax::keys(&mut args()));
    assert_is_text(syntax::address(&words[0]));
    assert_is_text(Addresses::parse(&mut args()));
    let mut bulk = args();
    assert_is_text(syntax::framing(&mut bulk).and_then(|framing| {
        let payload = bulk.value()?;
        Ok(table.get_bulk(framing, payload, syntax::fields(bulk)?, NOW))
    }));
    assert_is_text(Del::parse(args(), &SMALL).map(|del| table.remove_within(del.ranges[0], NOW)));
    assert_is_text(Set::parse(args(), NOW, &SMALL).map(|mut set| {
        let fields = set.fields();
        set.meet(table.stored(set.range), &fields)
            .then(|| table.set(set.range, set.expires_at, &fields, NOW, &SMALL))
    }));
    fill(&mut table);
    exercise(table.into());
    Some(())
}

fn seeds() -> Vec<Vec<u8>> {
    let lines = [
        "10.0.0.0/8 NX EX 10 GT FIELDS a b c d",
        "10.1.2.3 XX KEEPTTL CH",
        "WITHIN 10.0.0.0/7 ::/0",
        "0 WITHIN ::/0 COUNT 5",
        "2 a b FIELDS v",
        "LINES 10.1.2.3\n\n[::1]:80\r\n FIELDS v range expires-at",
        "WIDTH 4 abcdefgh",
    ];
    let stored = Stored::from(sample());
    let values = [seed(RDB, saved(&stored)), seed(CHUNKS, chunked(&stored))];
    lines
        .map(|line| seed(ARGUMENTS, line))
        .into_iter()
        .chain(values)
        .collect()
}
