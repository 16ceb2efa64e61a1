//! Dumps and loads in chunks, in both formats.

use std::iter::repeat_n;

use bloomrange_base::chunk::seal;
use bloomrange_base::upload::Loaded;
use bloomrange_base::{AtMost, Chunk, Unlimited, Value};
use bloomrange_sketches::cuckoo::{Adding, ChunkError, Filter, Outcome};

use crate::support::*;

type Upload = bloomrange_base::upload::Upload<Filter>;

fn dump(filter: &Filter) -> Vec<Chunk> {
    let next = |cursor| filter.dump(cursor).unwrap();
    std::iter::successors(next(0), |chunk| next(chunk.cursor)).collect()
}

/// The unfinished load is saved and loaded after each chunk, and refuses all but the next.
fn load(chunks: &[Chunk]) -> Filter {
    let mut loaded = Upload::begin(chunks[0].cursor, &chunks[0].data, &Unlimited).unwrap();
    for (place, chunk) in chunks.iter().enumerate().skip(1) {
        let Loaded::Partial(upload) = loaded else {
            panic!("whole before chunk {place}");
        };
        let mut upload = reloaded(&upload);
        for other in [chunks.get(place - 1), chunks.get(place + 1)]
            .iter()
            .flatten()
        {
            assert!(upload.push(other.cursor, &other.data, &Unlimited).is_err());
        }
        let filter = upload.push(chunk.cursor, &chunk.data, &Unlimited).unwrap();
        loaded = filter.map_or(Loaded::Partial(upload), Loaded::Whole);
    }
    match loaded {
        Loaded::Whole(filter) => filter,
        Loaded::Partial(_) => panic!("unfinished after the last chunk"),
    }
}

#[test]
fn a_copy_equals_its_source_at_every_size() {
    for (capacity, items) in [(1000, 0), (1000, 5), (100, 3000), (25_000_000, 100_000)] {
        for mut filter in [nested(capacity, 0.01, 2), classic(capacity, 2, 2)] {
            add_all(&mut filter, 0..items);
            if !filter.is_classic() {
                add_all(&mut filter, (0..items / 10).flat_map(|n| repeat_n(n, 10)));
            }
            assert!(saved(&load(&dump(&filter))) == saved(&filter));
        }
    }
}

#[test]
fn counters_may_fill_more_than_a_chunk() {
    let mut filter = nested(900_000, 1e-4, 1);
    add_all(&mut filter, (0..700_000).flat_map(|n| repeat_n(n, 9)));
    let chunks = dump(&filter);
    assert_eq!(chunks.len(), 2);
    assert!(saved(&load(&chunks)) == saved(&filter));
}

#[test]
fn a_dump_fails_once_a_write_may_have_moved_a_fingerprint() {
    for mut filter in [nested(20_000_000, 0.01, 1), classic(64, 2, 1)] {
        let cursor = filter.dump(0).unwrap().unwrap().cursor;
        assert!(filter.dump(cursor).is_ok());
        let copy = filter.try_clone().unwrap();
        assert_eq!(copy.dump(cursor), Err(ChunkError::ChangedDuringDump));
        add_all(&mut filter, 0..100);
        assert_eq!(filter.dump(cursor), Err(ChunkError::ChangedDuringDump));
    }
}

#[test]
fn a_filter_of_one_chunk_can_be_dumped_while_it_is_written() {
    let mut filter = nested(10_000_000, 0.01, 1);
    let cursor = filter.dump(0).unwrap().unwrap().cursor;
    add_all(&mut filter, 0..100);
    assert_eq!(filter.dump(cursor), Ok(None));
}

#[test]
fn a_header_is_held_to_the_limit() {
    for filter in [nested(1_000_000, 0.01, 1), classic(1_000_000, 2, 1)] {
        let Chunk { cursor, data } = filter.dump(0).unwrap().unwrap();
        let refusal = Upload::begin(cursor, &data, &AtMost(100_000)).err();
        assert!(matches!(refusal, Some(ChunkError::NoMemory(_))));
    }
}

#[test]
fn a_changed_byte_is_refused_or_harmless_even_with_a_right_checksum() {
    let mut filter = nested(8, 0.01, 1);
    add_all(&mut filter, (0..40).chain(repeat_n(1, 20)));
    let Chunk { cursor, data } = filter.dump(0).unwrap().unwrap();
    let (limit, mut accepted) = (AtMost(1 << 20), 0);
    for place in 0..data.len() - 4 {
        for flip in [1, 4, 0x80, 0xff] {
            let mut data = data.clone();
            data[place] ^= flip;
            assert!(Upload::begin(cursor, &data, &limit).is_err());
            data.truncate(data.len() - 4);
            seal(&mut data);
            if let Ok(Loaded::Whole(mut filter)) = Upload::begin(cursor, &data, &limit) {
                let items: Vec<_> = (0..80).map(item).collect();
                filter.add(&items, Adding::COPIES, &limit, &mut [Outcome::Added; 80]);
                for item in items.iter().chain(&items) {
                    filter.delete(item);
                }
                filter.compact();
                reloaded(&filter);
                accepted += 1;
            }
        }
    }
    assert!(accepted > 100);
}
