//! Cuts `--exclude` out of the rows, and changes no answer outside it.
//!
//! The narrowest range answers, and cutting makes a row narrower. Take the rows 0-100 and 60-120,
//! less 0-50. The piece 51-100 would now beat 60-120, which answered from 60 on. So a piece also
//! gives up what it shares with each such *rival*, and here becomes 51-59.

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use bloomrange_iptable::{Family, Range};

use super::entry::Entry;

/// The parts of `range` outside all the holes.
pub fn without(range: Range, holes: &[Range]) -> Vec<Range> {
    let mut pieces = vec![range];
    for &hole in holes.iter().filter(|hole| hole.overlaps(range)) {
        pieces = pieces
            .into_iter()
            .flat_map(|piece| around(piece, hole))
            .collect();
    }
    pieces
}

/// The parts of `range` below and above `hole`.
fn around(range: Range, hole: Range) -> impl Iterator<Item = Range> {
    let (first, last) = (range.first_bits(), range.last_bits());
    let below = hole
        .first_bits()
        .checked_sub(1)
        .map(|end| (first, end.min(last)));
    let above = hole
        .last_bits()
        .checked_add(1)
        .map(|start| (start.max(first), last));
    let parts = below.into_iter().chain(above);
    parts
        .filter_map(move |(first, last)| Range::from_bits(range.family(), first, last).ok())
        // A piece of an IPv6 range that falls inside ::ffff:0:0/96 must not turn into IPv4.
        .filter(move |part| part.family() == range.family())
}

/// Gives `keep` what is left of each entry, in order, and counts the entries of which nothing is.
pub fn cut_out(
    holes: &[Range],
    entries: &[Entry],
    mut keep: impl FnMut(Entry) -> Result<()>,
) -> Result<u64> {
    let (mut rivals, mut dropped) = (None, 0);
    for entry in entries {
        if !holes.iter().any(|hole| hole.overlaps(entry.range)) {
            keep(*entry)?;
            continue;
        }
        let mut kept = false;
        for piece in without(entry.range, holes) {
            let rivals = rivals.get_or_insert_with(|| Rivals::new(entries, holes));
            if let Some(range) = rivals.give_way(entry, piece)? {
                keep(Entry { range, ..*entry })?;
                kept = true;
            }
        }
        dropped += u64::from(!kept);
    }
    Ok(dropped)
}

/// Of the ranges that hold an address, the one with the least rank answers.
fn rank(range: Range) -> (u128, Reverse<u128>) {
    let first = range.first_bits();
    (range.last_bits() - first, Reverse(first))
}

/// The number of bits in a range's width.
fn magnitude(range: Range) -> u32 {
    u128::BITS - rank(range).0.leading_zeros()
}

/// Entries by magnitude and then first address, so those of one magnitude that reach a range lie
/// together.
struct Rivals<'a>(Vec<&'a Entry>);

fn place(entry: &Entry) -> (Family, u32, u128) {
    let range = entry.range;
    (range.family(), magnitude(range), range.first_bits())
}

impl<'a> Rivals<'a> {
    fn new(entries: &'a [Entry], holes: &[Range]) -> Self {
        // Only an entry that reaches a cut one can be its rival.
        let is_cut = |range: &Range| holes.iter().any(|hole| hole.overlaps(*range));
        let mut reach = [(u128::MAX, 0); 2];
        for range in entries.iter().map(|entry| entry.range).filter(is_cut) {
            let (first, last) = &mut reach[range.family() as usize];
            (*first, *last) = (range.first_bits().min(*first), range.last_bits().max(*last));
        }
        let is_near = |entry: &&Entry| {
            let (first, last) = reach[entry.range.family() as usize];
            entry.range.first_bits() <= last && first <= entry.range.last_bits()
        };
        let mut near: Vec<_> = entries.iter().filter(is_near).collect();
        near.sort_unstable_by_key(|entry| place(entry));
        Self(near)
    }

    /// Trims a piece of `row` until it beats nothing that beat the row.
    fn give_way(&self, row: &Entry, mut piece: Range) -> Result<Option<Range>> {
        while let Some(rival) = self.overtaken(row.range, piece) {
            ensure!(
                rival.end_of_life() >= row.end_of_life(),
                "--exclude cuts {} so that it would hide {}, and cannot give way to that row, \
                 which expires sooner; cut these rows in the file",
                row.range,
                rival.range
            );
            // The rival is no narrower than the piece, so it leaves at most one part.
            match around(piece, rival.range).next() {
                Some(rest) => piece = rest,
                None => return Ok(None),
            }
        }
        Ok(Some(piece))
    }

    fn overtaken(&self, row: Range, piece: Range) -> Option<&'a Entry> {
        let (family, ranks) = (piece.family(), rank(piece)..rank(row));
        (magnitude(piece)..=magnitude(row)).find_map(|magnitude| {
            let widest = u128::MAX.unbounded_shr(u128::BITS - magnitude);
            let from = (family, magnitude, piece.first_bits().saturating_sub(widest));
            let to = (family, magnitude, piece.last_bits());
            let near = &self.0[self.0.partition_point(|entry| place(entry) < from)..];
            let mut near = near.iter().copied().take_while(|entry| place(entry) <= to);
            near.find(|entry| entry.range.overlaps(piece) && ranks.contains(&rank(entry.range)))
        })
    }
}
