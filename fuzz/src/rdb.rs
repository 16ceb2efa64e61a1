//! RDB values and RESTORE payloads. The first byte picks the type.

use bloomrange_bloom::{Filter, Progress, Unlimited, Upload};

use crate::exercise::{self, saved};
use crate::host::{RdbReader, Value};
use crate::iprange::value::Ranges;
use crate::samples;

const BLOCKED: u8 = 0;
const CLASSIC: u8 = 1;
const OLD_CLASSIC: u8 = 2;
const UPLOAD: u8 = 3;
const CLASSIC_UPLOAD: u8 = 4;
const TABLE: u8 = 5;

pub fn check(input: &[u8]) {
    let Some((&kind, rest)) = input.split_first() else {
        return;
    };
    let rdb = &mut RdbReader {
        rest,
        mend_checksums: matches!(kind, BLOCKED | UPLOAD | TABLE),
    };
    let filters = Filter::registrations();
    let _ = match kind {
        BLOCKED => Filter::load(rdb, &filters[0], 1).map(exercise::filter),
        CLASSIC => Filter::load(rdb, &filters[1], 4).map(exercise::filter),
        OLD_CLASSIC => Filter::load(rdb, &filters[1], 3).map(exercise::filter),
        UPLOAD | CLASSIC_UPLOAD => {
            Upload::load(rdb, &Upload::registrations()[0], 1).map(exercise::upload)
        }
        _ => Ranges::load(rdb, &Ranges::registrations()[0], 1).map(exercise::table),
    };
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    let mut seed = |kind: u8, value: Vec<u8>| seeds.push([vec![kind], value].concat());
    for filter in samples::filters() {
        let (whole, partial) = match filter.is_classic() {
            true => (CLASSIC, CLASSIC_UPLOAD),
            false => (BLOCKED, UPLOAD),
        };
        seed(whole, saved(&filter));
        let header = filter.chunks().next().unwrap();
        if let Ok(Progress::Partial(upload)) =
            Upload::begin(header.cursor, &header.data, &Unlimited)
        {
            seed(partial, saved(&upload));
        }
    }
    for table in samples::tables() {
        seed(TABLE, saved(&table));
    }
    seeds
}
