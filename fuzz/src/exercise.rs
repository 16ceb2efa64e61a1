//! Whatever was accepted must work: take writes, answer, and save to something that loads.

use bloomrange_bloom::{Error, Filter, Limit, Upload, When};
use bloomrange_iptable::{Limits, Range};

use crate::host::{Defrag, Digest, RdbReader, RdbWriter, Value};
use crate::iprange::value::Ranges;
use crate::samples::{NOW, RANGES};

/// Larger values only make the runs slow.
const MAX_BYTES: u64 = 64 << 10;

pub struct Small;

impl Limit for Small {
    fn admit(&self, held: u64, extra: u64) -> Result<(), Error> {
        match held.saturating_add(extra) {
            ..=MAX_BYTES => Ok(()),
            _ => Err(Error::OverLimit(String::new())),
        }
    }
}

pub fn saved(value: &impl Value) -> Vec<u8> {
    let mut rdb = RdbWriter::default();
    value.save(&mut rdb);
    rdb.0
}

fn digest(value: &impl Value) -> Digest {
    let mut digest = Digest::default();
    value.digest(&mut digest);
    digest
}

/// A value that saves but does not load would keep the server from starting.
fn survives<T: Value>(value: &mut T) {
    value.defrag(&mut Defrag);
    let mut rdb = RdbReader {
        rest: &saved(value),
        mend_checksums: false,
    };
    let kind = value.registration();
    let loaded = T::load(&mut rdb, kind, kind.version).unwrap();
    assert!(rdb.rest.is_empty());
    assert_eq!(digest(&loaded), digest(value));
    assert_eq!(digest(&value.copy().unwrap()), digest(value));
}

pub fn upload(mut upload: Upload) {
    if upload.memory() <= MAX_BYTES {
        survives(&mut upload);
    }
}

pub fn filter(mut filter: Filter) {
    if filter.memory() > MAX_BYTES {
        return;
    }
    survives(&mut filter);
    if let Ok(mut empty) = filter.emptied() {
        empty.merge(&[&filter]).ok();
        survives(&mut empty);
    }
    for now in [NOW, NOW + 3000, NOW - 9000] {
        let items: [_; 12] = std::array::from_fn(|item| (now + item as u64).to_le_bytes());
        let mut found = [false; 12];
        let added = filter.add(&items, When { at: now, now }, &Small, &mut found);
        filter.contains(&items, now, &mut found);
        assert!(!found[..added.taken].contains(&false), "an item is lost");
        filter.counts(now);
    }
    filter.report(NOW).present_error_rate();
    survives(&mut filter);
}

pub fn table(mut ranges: Ranges) {
    survives(&mut ranges);
    let Some(table) = ranges.0.table_mut() else {
        return;
    };
    let stored: Vec<Range> = table.entries_after(None).map(|entry| entry.range).collect();
    assert!(stored.is_sorted_by(|a, b| a < b));
    let counts = table.counts(NOW);
    assert_eq!(counts.live() + counts.expired, stored.len() as u64);
    for &range in stored.iter().take(32) {
        assert!(table.stored(range).is_some(), "a range is lost");
        table.matches(range.last().into(), NOW).count();
    }
    for range in stored.into_iter().step_by(2) {
        assert!(table.remove(range, NOW).is_some());
    }
    while table.reclaim(NOW).is_some() {}
    for range in RANGES.map(|range| range.parse::<Range>().unwrap()) {
        let fields = [(&b"note"[..], &b"x"[..])];
        table
            .set(range, None, &fields, NOW, &Limits::STORED)
            .unwrap();
        assert!(table.stored(range).is_some(), "a range is lost");
    }
    survives(&mut ranges);
}
