//! Giving memory back, a little with each delete: the newest table's entries move to the older
//! tables, and it is dropped once it is empty.

use arrayvec::ArrayVec;

use super::shape::{mix, scale};
use super::slots::Probe;
use super::table::Table;
use crate::cuckoo::layout::{Freed, Table as _, drop_newest};

/// Moves are made in groups, so that their cache misses overlap.
const GROUP: usize = 16;
/// Passing an empty bucket costs about this many times less than moving an entry.
const BUCKETS_PER_MOVE: u64 = 16;

#[derive(Clone, Copy)]
pub enum Effort {
    /// Waits until a quarter of the older tables would stay free, so that a filter whose size
    /// hovers does not grow and shrink in turn. It takes about a microsecond.
    AfterDelete,
    /// Starts as soon as the entries fit. It takes a few milliseconds.
    Asked,
}

/// `None` if the older tables cannot take the newest one's entries.
#[inline]
pub fn step(tables: &mut Box<[Table]>, sweep: &mut u64, effort: Effort) -> Option<Freed> {
    let mut moves = match effort {
        Effort::AfterDelete => GROUP as u64,
        Effort::Asked => 1 << 16,
    };
    let mut freed = None;
    while let Some((newest, older @ [_, ..])) = tables.split_last_mut() {
        let (capacity, room) = older.iter().fold((0, 0), |(capacity, room), table| {
            (capacity + table.shape.capacity, room + table.room())
        });
        let kept_free = match effort {
            Effort::AfterDelete => capacity / 4,
            Effort::Asked => 0,
        };
        if room < newest.entries + kept_free {
            break;
        }
        let freed = freed.get_or_insert_default();
        // A large expansion leaves few entries in many buckets, and the sweep must still finish.
        let mut buckets = moves * BUCKETS_PER_MOVE + newest.shape.buckets / capacity * 4;
        while moves > 0 && buckets > 0 && newest.entries > 0 {
            let group = take_group(newest, sweep, &mut buckets);
            moves = moves.saturating_sub(group.len() as u64);
            move_group(&group, newest, older);
        }
        if newest.entries > 0 {
            break;
        }
        drop_newest(tables, freed);
        *sweep = 0;
    }
    freed
}

/// Entries with their counters' copies, from at most so many buckets. The sweep goes round, because
/// adds may fill the buckets behind it.
fn take_group(
    newest: &mut Table,
    sweep: &mut u64,
    buckets: &mut u64,
) -> ArrayVec<(Probe, u64), GROUP> {
    let mut group = ArrayVec::new();
    while !group.is_full() && *buckets > 0 && newest.entries > 0 {
        if let Some(entry) = newest.take(*sweep) {
            group.push(entry);
        } else {
            *buckets -= 1;
            *sweep += 1;
            if *sweep == newest.shape.buckets {
                *sweep = 0;
            }
        }
    }
    group
}

fn move_group(group: &[(Probe, u64)], newest: &Table, older: &mut [Table]) {
    for &(probe, _) in group {
        let table = &older[destination(probe, older)];
        table.prefetch(table.probe(newest.shape.lengthen(probe)));
    }
    for &(probe, counted) in group {
        let table = &mut older[destination(probe, older)];
        let probe = table.probe(newest.shape.lengthen(probe));
        table.add(probe);
        if counted > 0 {
            table.add_to_counter(probe, counted);
        }
    }
}

/// Draws a table in proportion to its room. The sweep meets entries in order of position, so
/// filling one table after another would crowd each with entries for a few of its buckets.
fn destination(probe: Probe, older: &[Table]) -> usize {
    let room = older.iter().map(Table::room).sum();
    let mut drawn = scale(mix(mix(probe.bucket) ^ probe.fingerprint), room);
    let is_drawn = |table: &Table| {
        let is_within = drawn < table.room();
        drawn = drawn.wrapping_sub(table.room());
        is_within
    };
    older.iter().rposition(is_drawn).unwrap_or(0)
}
