//! Dumps of a live table: their size, and what happens to them when the table changes.

use bloomrange_base::Chunk;
use bloomrange_iptable::{Address, Bookmarks, CLIENT, ChunkError, Table};

use crate::naive::{items, load};

const RANGES: u32 = 100_000;
const RECORDS: u32 = 500;

fn set(table: &mut Table, address: u32, record: u32) {
    let (range, value) = (Address::v4(address).into(), format!("{record:02000}"));
    let fields = [(&b"v"[..], value.as_bytes())];
    table.set(range, None, &fields, 0, &CLIENT).unwrap();
}

/// Each stretch of it uses more records than one chunk can carry.
fn table() -> Table {
    let mut table = Table::default();
    (0..RANGES).for_each(|address| set(&mut table, address, address % RECORDS));
    table
}

fn dump(table: &mut Table, mut between: impl FnMut(&mut Table, usize)) -> Vec<Chunk> {
    let (mut bookmarks, mut chunks, mut cursor) = (Bookmarks::new(), Vec::new(), 0);
    while let Some(chunk) = bookmarks.dump(table, cursor).unwrap() {
        cursor = chunks.push_mut(chunk).cursor;
        between(table, chunks.len());
    }
    chunks
}

#[test]
fn a_record_is_sent_once_even_if_it_is_freed_and_stored_again_meanwhile() {
    let mut table = table();
    let expected = items(&table);
    let chunks = dump(&mut table, |table, step| {
        // Two records swap their ids, and are as they were.
        let pair = [step as u32, RECORDS - step as u32];
        let users = |record| (record..RANGES).step_by(RECORDS as usize);
        for address in pair.into_iter().flat_map(users) {
            table.remove(Address::v4(address).into(), 0).unwrap();
        }
        for record in pair {
            users(record).for_each(|address| set(table, address, record));
        }
    });
    let bytes: usize = chunks.iter().map(|chunk| chunk.data.len()).sum();
    assert!(chunks.len() > 4 && bytes < 2 * table.memory(), "{bytes}");
    assert!(items(load(chunks).table().unwrap()) == expected);
}

#[test]
fn a_dump_is_still_right_when_others_crowd_it_out_or_a_call_is_repeated() {
    let mut table = Table::default();
    (0..2000).for_each(|address| set(&mut table, address, address % RECORDS));
    let crowded = dump(&mut table, |table, step| {
        (0..step * 4).for_each(|_| _ = Bookmarks::new().dump(table, 0));
    });
    assert!(items(load(crowded).table().unwrap()) == items(&table));

    let (mut bookmarks, mut chunks, mut cursor) = (Bookmarks::new(), Vec::new(), 0);
    while bookmarks.dump(&table, cursor).unwrap().is_some() {
        let again = bookmarks.dump(&table, cursor).unwrap().unwrap();
        cursor = chunks.push_mut(again).cursor;
    }
    assert!(items(load(chunks).table().unwrap()) == items(&table));
}

#[test]
fn a_dump_does_not_go_on_in_a_copy_of_its_table() {
    let (table, mut bookmarks) = (table(), Bookmarks::new());
    let cursor = bookmarks.dump(&table, 0).unwrap().unwrap().cursor;
    let outcome = bookmarks.dump(&table.clone(), cursor);
    assert_eq!(outcome, Err(ChunkError::UnknownCursor));
}
