//! Runs of `LOADCHUNK` arguments. The first byte picks the format.

use bloomrange_bloom::{Progress, Upload};
use bloomrange_iptable::{Limits, Stored};

use crate::exercise::{self, Small, saved};
use crate::host::{AofWriter, RdbReader, Value};
use crate::iprange::value::Ranges;
use crate::samples;

const BLOCKED: u8 = 0;
const CLASSIC: u8 = 1;
const TABLE: u8 = 2;

pub fn check(input: &[u8]) {
    let Some((&kind, rest)) = input.split_first() else {
        return;
    };
    let mut reader = RdbReader {
        rest,
        mend_checksums: kind != CLASSIC,
    };
    let chunks = std::iter::from_fn(|| reader.unsigned().ok().zip(reader.bytes().ok()));
    match kind {
        BLOCKED | CLASSIC => load_filter(chunks),
        _ => load_table(chunks),
    };
}

fn load_filter(mut chunks: impl Iterator<Item = (u64, Box<[u8]>)>) -> Option<()> {
    let (cursor, header) = chunks.next()?;
    let mut progress = Upload::begin(cursor, &header, &Small).ok()?;
    for (cursor, data) in chunks {
        match &mut progress {
            Progress::Whole(filter) => {
                filter.dump(cursor).ok();
                filter.patch_classic(cursor, &data).ok();
            }
            Progress::Partial(upload) => {
                let before = saved(upload);
                match upload.push(cursor, &data) {
                    Ok(Some(filter)) => progress = Progress::Whole(filter),
                    Ok(None) => {}
                    Err(_) => assert!(saved(upload) == before, "a refused chunk left a mark"),
                }
            }
        }
    }
    match progress {
        Progress::Whole(filter) => exercise::filter(filter),
        Progress::Partial(upload) => exercise::upload(upload),
    }
    Some(())
}

/// A table's cursor holds the chunk's checksum, so it is left out.
fn load_table(mut chunks: impl Iterator<Item = (u64, Box<[u8]>)>) -> Option<()> {
    let (_, first) = chunks.next()?;
    let mut ranges = Ranges(Stored::from_first_chunk(None, &first, &Limits::CLIENT).ok()?);
    for (_, data) in chunks {
        let before = saved(&ranges);
        if ranges.0.load_chunk(None, &data, &Limits::CLIENT).is_err() {
            assert!(saved(&ranges) == before, "a refused chunk left a mark");
        }
    }
    exercise::table(ranges);
    Some(())
}

fn seed(kind: u8, value: &impl Value) -> Vec<u8> {
    let mut aof = AofWriter::default();
    value.rewrite(&mut aof);
    [vec![kind], aof.0.0].concat()
}

pub fn seeds() -> Vec<Vec<u8>> {
    let filters = samples::filters().into_iter().map(|filter| {
        let kind = if filter.is_classic() {
            CLASSIC
        } else {
            BLOCKED
        };
        seed(kind, &filter)
    });
    let tables = samples::tables().into_iter();
    filters
        .chain(tables.map(|table| seed(TABLE, &table)))
        .collect()
}
