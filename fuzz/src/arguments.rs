//! Command arguments, split at spaces, through every parser.

use std::ops::ControlFlow;

use bloomrange_bloom::Filter;
use bloomrange_iptable::{Limits, Table};

use crate::bloom::parse::{self, Dialect, Wishes};
use crate::bloom::payload::Payload;
use crate::error::Error;
use crate::exercise::{self, Small};
use crate::iprange::syntax::{self, Lookup, Scan, Set};
use crate::iprange::value::Ranges;
use crate::samples::{NOW, SPEC};

pub fn check(input: &[u8]) {
    let args: Vec<&[u8]> = input.split(|&byte| byte == b' ').collect();
    let mut outcomes = vec![
        Payload::parse(&args).map(|payload| split(&payload, &args)),
        Set::parse(&args, NOW).map(|set| store(&set)),
        Lookup::parse(&args).and_then(|lookup| lookup.only_address().map(drop)),
        Scan::parse(&args).map(drop),
        syntax::chunk_cursor(&args[0]).map(drop),
    ];
    for dialect in [Dialect::Strict, Dialect::RedisBloom] {
        outcomes.push(parse::reserve(&args, dialect).map(|wishes| create(&wishes)));
        outcomes.push(parse::insert(&args, dialect).map(|(options, _)| create(&options.wishes)));
    }
    for outcome in outcomes {
        if let Err(Error::Text(line)) = outcome {
            let is_text = line.bytes().all(|byte| (b' '..=b'~').contains(&byte));
            assert!(is_text && line.len() < 512, "{line:?}");
        }
    }
}

fn create(wishes: &Wishes) {
    if let Ok(filter) = Filter::new(wishes.spec(SPEC), &Small) {
        exercise::filter(filter);
    }
}

fn items(payload: &Payload) -> Vec<Vec<u8>> {
    let mut items = Vec::new();
    payload.for_each_batch(|batch| {
        items.extend(batch.iter().map(|item| item.to_vec()));
        ControlFlow::Continue(())
    });
    items
}

/// When a filter fills midway, replicas get a payload of just the items taken.
fn split(payload: &Payload, args: &[&[u8]]) {
    let all = items(payload);
    assert_eq!(all.len(), payload.items);
    if !all.is_empty() {
        let taken = all.len() / 2;
        let args = [&args[..args.len() - 1], &[payload.first(taken)]].concat();
        assert_eq!(items(&Payload::parse(&args).unwrap()), all[..taken]);
    }
}

fn store(set: &Set<&[u8]>) {
    let (mut table, fields) = (Table::default(), set.fields());
    let stored = table.set(set.range, set.expires_at, &fields, NOW, &Limits::CLIENT);
    if stored.is_ok() {
        exercise::table(Ranges(table.into()));
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let seeds = [
        "0.01 100 EXPANSION 4 WINDOW 60 SLICES 8 BLOCKED 1",
        "1e-9 10 NONSCALING CLASSIC",
        "CAPACITY 50 ERROR 0.1 EXPANSION 2 NOCREATE NONSCALING ITEMS a b",
        "WINDOW 5 SLICES 2 AT 1700000000000 ITEMS a",
        "LINES a\nb\r\n\nc",
        "WIDTH 2 aabbcc",
        "10.0.0.0/8 NX GT EX 5 FIELDS a b c d",
        "::1-::9 PXAT 1700000000001",
        "1.2.3.4 [::1]:80 FIELDS a",
        "1.2.3.4-1.2.3.5 COUNT 10",
    ];
    seeds.map(Vec::from).into()
}
