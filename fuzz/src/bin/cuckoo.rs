//! Cuckoo filters from RDB values, from chunks and from arguments. The first byte picks which.

#![no_main]

use bloomrange_base::upload::{Loaded, Upload};
use bloomrange_base::{Args, Chunk, Unlimited, Value};
use bloomrange_fuzz::{Input, MAX_BYTES, SMALL, assert_is_text, chunked, saved, seed, survives};
use bloomrange_sketches::cuckoo::syntax::{self, Defaults, Dialect, Options};
use bloomrange_sketches::cuckoo::{Adding, Filter, Outcome};

bloomrange_fuzz::target!(check, seeds());

const NESTED: u8 = 0;
const CLASSIC: u8 = 1;
const UPLOAD: u8 = 2;
const CHUNKS: u8 = 3;
const CLASSIC_CHUNKS: u8 = 4;
const ARGUMENTS: u8 = 5;

const DEFAULTS: Defaults = Defaults {
    capacity: 8,
    expansion: 2,
    error_rate: 0.01,
    bucket_size: 2,
    max_iterations: 20,
    is_classic: false,
};

fn check(input: &[u8]) {
    let Some((&kind, rest)) = input.split_first() else {
        return;
    };
    let mend_checksums = matches!(kind, NESTED | CHUNKS);
    let mut input = Input {
        rest,
        mend_checksums,
    };
    match kind {
        NESTED => input.load(0, 1).map(exercise),
        CLASSIC => input.load(1, 4).map(exercise),
        UPLOAD => (input.load(0, 1)).map(|mut upload: Upload<Filter>| survives(&mut upload)),
        CHUNKS | CLASSIC_CHUNKS => load_chunks(input.chunks()),
        _ => parse(rest),
    };
}

/// Whatever was accepted must take adds and find them, and then take deletes.
fn exercise(mut filter: Filter) {
    if filter.memory() > MAX_BYTES {
        return;
    }
    survives(&mut filter);
    let items: [_; 24] = std::array::from_fn(|number| [number.min(14) as u8]);
    let mut outcomes = [Outcome::Refused; 24];
    filter.add(&items, Adding::COPIES, &SMALL, &mut outcomes);
    for (item, outcome) in items.iter().zip(outcomes) {
        assert!(
            outcome == Outcome::Refused || filter.count(item) > 0,
            "an item is lost"
        );
    }
    survives(&mut filter);
    for item in items {
        filter.delete(&item);
    }
    filter.compact();
    filter.error_rates();
    survives(&mut filter);
}

/// Chunks after the last go into the whole filter, as they do from RedisBloom's replication stream.
fn load_chunks(mut chunks: impl Iterator<Item = Chunk>) -> Option<()> {
    let header = chunks.next()?;
    let mut filter: Filter = match Upload::begin(header.cursor, &header.data, &SMALL).ok()? {
        Loaded::Whole(filter) => filter,
        Loaded::Partial(mut upload) => {
            chunks.find_map(|chunk| upload.push(chunk.cursor, &chunk.data, &SMALL).ok()?)?
        }
    };
    for Chunk { cursor, data } in chunks {
        filter.dump(0).and(filter.dump(cursor)).ok();
        filter.patch_classic(cursor, &data).ok();
    }
    exercise(filter);
    Some(())
}

/// The input is split at spaces.
fn parse(input: &[u8]) -> Option<()> {
    let words: Vec<&[u8]> = input.split(|&byte| byte == b' ').collect();
    let create = |options: Options| Filter::new(options.spec(&DEFAULTS), &SMALL).map(exercise);
    for dialect in [Dialect::Strict, Dialect::RedisBloom] {
        assert_is_text(syntax::reserve(Args::new(&words), &DEFAULTS, dialect).map(create));
        let insert = syntax::insert(Args::new(&words), &DEFAULTS, dialect);
        assert_is_text(insert.map(|(options, _)| create(options)));
    }
    Some(())
}

fn seeds() -> Vec<Vec<u8>> {
    let lines = [
        "100 EXPANSION 4 ERROR 1e-9 NESTED VERSION 1",
        "10 BUCKETSIZE 3 MAXITERATIONS 5 CLASSIC",
        "CAPACITY 50 ERROR 0.1 NOCREATE ITEMS a b",
    ];
    let mut seeds = Vec::from(lines.map(|line| seed(ARGUMENTS, line)));
    for (is_classic, capacity) in [(false, 8), (false, 200), (true, 8)] {
        let (whole, chunks) = match is_classic {
            true => (CLASSIC, CLASSIC_CHUNKS),
            false => (NESTED, CHUNKS),
        };
        let spec = Options::default().spec(&Defaults {
            is_classic,
            capacity,
            ..DEFAULTS
        });
        for count in [0, 1, 30] {
            let mut filter = Filter::new(spec, &Unlimited).unwrap();
            for number in 0..count {
                let item = [number.min(20)];
                filter.add(&[item], Adding::COPIES, &Unlimited, &mut [Outcome::Added]);
            }
            seeds.extend([seed(whole, saved(&filter)), seed(chunks, chunked(&filter))]);
            let header = filter.chunks().next().unwrap();
            let begun = Upload::<Filter>::begin(header.cursor, &header.data, &Unlimited);
            if let Ok(Loaded::Partial(upload)) = begun {
                seeds.push(seed(UPLOAD, saved(&upload)));
            }
        }
    }
    seeds
}
