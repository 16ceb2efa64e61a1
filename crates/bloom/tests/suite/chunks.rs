//! Dumping and loading in chunks.

use bloomrange_base::{AtMost, Chunk, Unlimited, Value};
use bloomrange_bloom::{Error, Filter, Kind, Loaded, Result, Spec, Upload};
use proptest::prelude::*;

use crate::support::*;

const NOW: u64 = 1_800_000_000_000;
/// Enough for three of our chunks.
const LARGE: u64 = 5_000_000;

fn classic(spec: Spec) -> Spec {
    Spec {
        kind: Kind::Classic,
        ..spec
    }
}

fn load(chunks: impl IntoIterator<Item = Chunk>) -> Result<Loaded> {
    let mut chunks = chunks.into_iter();
    let header = chunks.next().unwrap();
    chunks.try_fold(
        Upload::begin(header.cursor, &header.data, &Unlimited)?,
        |progress, chunk| {
            let Loaded::Partial(mut upload) = progress else {
                return Err(Error::StrayChunk);
            };
            Ok(upload
                .push(chunk.cursor, &chunk.data, &AtMost(u64::MAX))?
                .map_or(Loaded::Partial(upload), Loaded::Whole))
        },
    )
}

fn whole(progress: Result<Loaded>) -> Filter {
    match progress.unwrap() {
        Loaded::Whole(filter) => filter,
        Loaded::Partial(_) => panic!("the load is unfinished"),
    }
}

fn partial(progress: Result<Loaded>) -> Upload {
    match progress.unwrap() {
        Loaded::Partial(upload) => upload,
        Loaded::Whole(_) => panic!("the load is finished"),
    }
}

/// Calls `between` before each chunk but the header.
fn dump(filter: &mut Filter, mut between: impl FnMut(&mut Filter)) -> Result<Vec<Chunk>> {
    let mut chunks: Vec<_> = filter.dump(0)?.into_iter().collect();
    loop {
        between(filter);
        match filter.dump(chunks.last().unwrap().cursor)? {
            Some(chunk) => chunks.push(chunk),
            None => return Ok(chunks),
        }
    }
}

#[test]
fn a_loaded_filter_is_equal_and_grows_equally() {
    let specs = [
        scaling(0.01, 10),
        nonscaling(0.001, LARGE),
        classic(scaling(0.01, 10)),
        window(0.01, 50, 60, 3),
    ];
    for (spec, items) in specs
        .into_iter()
        .flat_map(|spec| [(spec, 0), (spec, 5_000)])
    {
        let mut filter = new(spec);
        add(&mut filter, 0..items, NOW);
        let mut copies = [
            whole(load(filter.chunks())),
            whole(load(dump(&mut filter, |_| {}).unwrap())),
            filter.try_clone().unwrap(),
        ];
        add(&mut filter, 5_000..30_000, NOW + 30_000);
        for copy in &mut copies {
            add(copy, 5_000..30_000, NOW + 30_000);
            assert!(digest(copy) == digest(&filter), "{spec:?}");
            assert_eq!(
                (copy.spec(), copy.memory()),
                (filter.spec(), filter.memory())
            );
        }
    }
}

#[test]
fn a_dump_during_adds_has_every_earlier_item_and_the_later_count() {
    let mut filter = new(scaling(0.001, LARGE));
    add(&mut filter, 0..100_000, NOW);
    let mut next = 100_000;
    let chunks = dump(&mut filter, |filter| {
        add(filter, next..next + 1_000, NOW);
        next += 1_000;
    });
    let copy = whole(load(chunks.unwrap()));
    assert_holds(&copy, 0..101_000, NOW);
    assert_eq!(copy.counts(NOW).items, 103_000);
}

#[test]
fn a_dump_fails_if_the_filter_grows_turns_or_is_replaced() {
    type Change = fn(&mut Filter);
    let changes: [(Spec, Change); 4] = [
        (scaling(0.01, 100), |filter| add(filter, 0..1_000, NOW)),
        (window(0.01, 100, 60, 3), |filter| {
            add(filter, 0..1, NOW + 70_000)
        }),
        (scaling(0.01, 100), |filter| {
            *filter = filter.emptied().unwrap()
        }),
        (classic(scaling(0.01, 100)), |filter| {
            *filter = filter.emptied().unwrap()
        }),
    ];
    for (spec, change) in changes {
        let mut filter = new(spec);
        add(&mut filter, 0..10, NOW);
        assert_eq!(dump(&mut filter, change), Err(Error::ChangedDuringDump));
    }
}

#[test]
fn a_missing_repeated_or_foreign_chunk_is_refused_and_the_load_can_go_on() {
    for spec in [scaling(0.001, LARGE), classic(scaling(0.01, 10))] {
        let (mut filter, mut other) = (
            new(spec),
            new(Spec {
                capacity: spec.capacity * 2,
                ..spec
            }),
        );
        add(&mut filter, 0..70, NOW);
        let (chunks, foreign) = (
            dump(&mut filter, |_| {}).unwrap(),
            dump(&mut other, |_| {}).unwrap(),
        );
        let mut upload = partial(load(chunks[..2].to_vec()));
        for stray in [&chunks[1], &chunks[3], foreign.last().unwrap()] {
            assert_eq!(
                upload
                    .push(stray.cursor, &stray.data, &AtMost(u64::MAX))
                    .err(),
                Some(Error::StrayChunk)
            );
        }
        let resumed = upload.chunks().chain(chunks[2..].to_vec());
        assert!(digest(&whole(load(resumed))) == digest(&filter));
    }
}

#[test]
fn a_header_from_a_later_version_says_so() {
    let mut header = new(scaling(0.01, 10)).chunks().next().unwrap();
    header.data[6] = 2;
    assert_eq!(load([resealed(header)]).err(), Some(Error::NewerFormat(2)));
}

fn resealed(mut chunk: Chunk) -> Chunk {
    let (body, checksum) = chunk.data.split_last_chunk_mut().unwrap();
    *checksum = crc32fast::hash(body).to_le_bytes();
    chunk
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_damaged_byte_is_noticed_and_a_resealed_one_cannot_cause_a_panic(
        is_window: bool, in_header: bool, place: prop::sample::Index, flip in 1..=255_u8,
    ) {
        let mut filter = new(if is_window { window(0.01, 10, 60, 2) } else { scaling(0.01, 10) });
        add(&mut filter, 0..40, NOW);
        let mut chunks: Vec<_> = filter.chunks().collect();
        let damaged = &mut chunks[usize::from(!in_header)].data;
        *place.get_mut(damaged) ^= flip;
        prop_assert!(load(chunks.clone()).is_err());

        if let Ok(Loaded::Whole(mut forged)) = load(chunks.into_iter().map(resealed)) {
            let taken = try_add(&mut forged, 100..400, NOW).taken as u64;
            assert_holds(&forged, 100..100 + taken, NOW);
        }
    }
}
