//! Bloom filters from RDB values, from chunks and from arguments. The first byte picks which.

#![no_main]

use std::ops::ControlFlow;

use bloomrange_base::{Args, Chunk, Unlimited, Value};
use bloomrange_bloom::syntax::{self, Bulk, CreateOptions, Dialect, Payload};
use bloomrange_bloom::{Filter, Kind, Loaded, Span, Spec, Upload, When};
use bloomrange_fuzz::{
    Input, MAX_BYTES, NOW, SMALL, assert_is_text, chunked, saved, seed, survives,
};

bloomrange_fuzz::target!(check, seeds());

const BLOCKED: u8 = 0;
const CLASSIC: u8 = 1;
const OLD_CLASSIC: u8 = 2;
const UPLOAD: u8 = 3;
const CLASSIC_UPLOAD: u8 = 4;
const CHUNKS: u8 = 5;
const CLASSIC_CHUNKS: u8 = 6;
const ARGUMENTS: u8 = 7;

const SPEC: Spec = Spec {
    error_rate: 0.01,
    capacity: 8,
    expansion: 2,
    scaling: true,
    kind: Kind::Blocked,
};

fn filters() -> Vec<Filter> {
    let window = Kind::Window(Span {
        seconds: 4,
        slices: 2,
    });
    let mut filters = Vec::new();
    for kind in [Kind::Blocked, Kind::Classic, window] {
        for count in [0, 1, 30_u64] {
            let mut filter = Filter::new(Spec { kind, ..SPEC }, &Unlimited).unwrap();
            for item in 0..count {
                let at = NOW - 100 * (count - item);
                let when = When { at, now: at };
                filter.add(&[item.to_le_bytes()], when, &Unlimited, &mut [false]);
            }
            filters.push(filter);
        }
    }
    filters
}

fn check(input: &[u8]) {
    let Some((&kind, rest)) = input.split_first() else {
        return;
    };
    let mend_checksums = matches!(kind, BLOCKED | UPLOAD | CHUNKS);
    let mut input = Input {
        rest,
        mend_checksums,
    };
    match kind {
        BLOCKED => input.load(0, 1).map(exercise),
        CLASSIC => input.load(1, 4).map(exercise),
        OLD_CLASSIC => input.load(1, 3).map(exercise),
        UPLOAD | CLASSIC_UPLOAD => input
            .load(0, 1)
            .map(|mut upload: Upload| survives(&mut upload)),
        CHUNKS | CLASSIC_CHUNKS => load_chunks(input.chunks()),
        _ => parse(rest),
    };
}

/// Whatever was accepted must take adds, and find them.
fn exercise(mut filter: Filter) {
    if filter.memory() > MAX_BYTES {
        return;
    }
    survives(&mut filter);
    if let Ok(mut empty) = filter.emptied() {
        empty.merge(&[&filter]).ok();
        survives(&mut empty);
    }
    for now in [NOW, NOW + 3000, NOW - 9000] {
        filter.turn(now);
        let items: [_; 12] = std::array::from_fn(|item| (now + item as u64).to_le_bytes());
        let mut found = [false; 12];
        let added = filter.add(&items, When { at: now, now }, &SMALL, &mut found);
        filter.contains(&items, now, &mut found);
        assert!(!found[..added.taken].contains(&false), "an item is lost");
        filter.counts(now);
    }
    filter.report(NOW).present_error_rate();
    survives(&mut filter);
}

fn load_chunks(mut chunks: impl Iterator<Item = Chunk>) -> Option<()> {
    let header = chunks.next()?;
    let mut loaded = Upload::begin(header.cursor, &header.data, &SMALL).ok()?;
    for Chunk { cursor, data } in chunks {
        match &mut loaded {
            Loaded::Whole(filter) => {
                filter.dump(cursor).ok();
                filter.patch_classic(cursor, &data).ok();
            }
            Loaded::Partial(upload) => {
                let before = saved(upload);
                match upload.push(cursor, &data, &Unlimited) {
                    Ok(Some(filter)) => loaded = Loaded::Whole(filter),
                    Ok(None) => {}
                    Err(_) => assert!(saved(upload) == before, "a refused chunk left a mark"),
                }
            }
        }
    }
    match loaded {
        Loaded::Whole(filter) => exercise(filter),
        Loaded::Partial(mut upload) => survives(&mut upload),
    }
    Some(())
}

/// The input is split at spaces. The commands' arity asks for two words at least.
fn parse(input: &[u8]) -> Option<()> {
    let words: Vec<&[u8]> = input.split(|&byte| byte == b' ').collect();
    words.get(1)?;
    let args = || Args::new(&words);
    assert_is_text(Bulk::parse(args()).map(|bulk| split(&bulk)));
    for dialect in [Dialect::Strict, Dialect::RedisBloom] {
        assert_is_text(syntax::reserve(args(), dialect).map(|options| create(&options)));
        assert_is_text(syntax::insert(args(), dialect).map(|(options, _)| create(&options.create)));
    }
    Some(())
}

fn create(options: &CreateOptions) {
    if let Ok(filter) = Filter::new(options.spec(SPEC), &SMALL) {
        exercise(filter);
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
fn split(
    Bulk {
        payload, framing, ..
    }: &Bulk<&[u8]>,
) {
    let all = items(payload);
    assert_eq!(all.len(), payload.items);
    if !all.is_empty() {
        let taken = all.len() / 2;
        let words = [framing, &[payload.first(taken)][..]].concat();
        assert_eq!(items(&Payload::parse(&words).unwrap()), all[..taken]);
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let lines = [
        "0.01 100 EXPANSION 4 WINDOW 60 SLICES 8 BLOCKED 1",
        "1e-9 10 NONSCALING CLASSIC EX 5",
        "CAPACITY 50 ERROR 0.1 EXPANSION 2 NOCREATE NONSCALING ITEMS a b",
        "WINDOW 5 SLICES 2 AT 1700000000000 ITEMS a",
        "NOCREATE TEXT LINES a\nb\r\n\nc",
        "AT 5 WIDTH 2 aabbcc",
    ];
    let mut seeds = Vec::from(lines.map(|line| seed(ARGUMENTS, line)));
    for filter in filters() {
        let [whole, partial, chunks] = match filter.is_classic() {
            true => [CLASSIC, CLASSIC_UPLOAD, CLASSIC_CHUNKS],
            false => [BLOCKED, UPLOAD, CHUNKS],
        };
        seeds.extend([seed(whole, saved(&filter)), seed(chunks, chunked(&filter))]);
        let header = filter.chunks().next().unwrap();
        if let Ok(Loaded::Partial(upload)) = Upload::begin(header.cursor, &header.data, &Unlimited)
        {
            seeds.push(seed(partial, saved(&upload)));
        }
    }
    seeds
}
