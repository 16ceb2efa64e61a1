//! The `cf-*` settings.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use bloomrange_base::Word;
use bloomrange_bloom::Kind;
use bloomrange_host::Setting;
use bloomrange_sketches::cuckoo::Spec;
use bloomrange_sketches::cuckoo::syntax::Defaults;

use crate::settings;

static BUCKET_SIZE: AtomicU8 = AtomicU8::new(2);
static INITIAL_SIZE: AtomicU64 = AtomicU64::new(1024);
static MAX_ITERATIONS: AtomicU16 = AtomicU16::new(20);
static EXPANSION: AtomicU16 = AtomicU16::new(1);
static MAX_TABLES: AtomicU32 = AtomicU32::new(32);

/// The rate and the layout are those of Bloom filters.
#[inline]
pub fn current() -> Defaults {
    let bloom = settings::default_spec();
    Defaults {
        capacity: INITIAL_SIZE.load(Relaxed),
        expansion: EXPANSION.load(Relaxed),
        error_rate: bloom.error_rate,
        bucket_size: BUCKET_SIZE.load(Relaxed),
        max_iterations: MAX_ITERATIONS.load(Relaxed),
        is_classic: bloom.kind == Kind::Classic,
    }
}

#[inline]
pub fn max_tables() -> u32 {
    MAX_TABLES.load(Relaxed)
}

pub const SETTINGS: &[Setting] = &[
    Setting {
        name: "cf-bucket-size",
        alias: None,
        takes: "a whole number from 1 to 255, and at most half of cf-initial-size",
        get: || current().bucket_size.to_string(),
        set: |text| {
            let size = text.within(Spec::BUCKET_SIZES);
            size.filter(|&size| 2 * u64::from(size) <= current().capacity)
                .map(|size| BUCKET_SIZE.store(size, Relaxed))
        },
    },
    Setting {
        name: "cf-initial-size",
        alias: None,
        takes: "a whole number from twice cf-bucket-size to 1073741824",
        get: || current().capacity.to_string(),
        set: |text| {
            text.within(2 * u64::from(current().bucket_size)..=Spec::MAX_CLASSIC_CAPACITY)
                .map(|size| INITIAL_SIZE.store(size, Relaxed))
        },
    },
    Setting {
        name: "cf-max-iterations",
        alias: None,
        takes: "a whole number from 1 to 65535",
        get: || current().max_iterations.to_string(),
        set: |text| {
            text.within(Spec::ITERATIONS)
                .map(|count| MAX_ITERATIONS.store(count, Relaxed))
        },
    },
    Setting {
        name: "cf-expansion-factor",
        alias: None,
        takes: "a whole number from 0 to 32768",
        get: || current().expansion.to_string(),
        set: |text| {
            text.within(Spec::EXPANSIONS)
                .map(|factor| EXPANSION.store(factor, Relaxed))
        },
    },
    Setting {
        name: "cf-max-expansions",
        alias: Some("CF_MAX_EXPANSIONS"),
        takes: "a whole number from 1 to 65536",
        get: || max_tables().to_string(),
        set: |text| {
            text.within(1..=Spec::MAX_CLASSIC_TABLES)
                .map(|count| MAX_TABLES.store(count, Relaxed))
        },
    },
];
