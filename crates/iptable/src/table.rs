//! The table: ranges of both families, their records and their expiry times.
//!
//! Times are Unix milliseconds. A range has expired once `now` reaches its expiry. It stays
//! stored, unseen by lookups, until it is removed or reclaimed.

use std::ops::ControlFlow;

use bloomrange_base::{Defragmenter, Limit};

use crate::address::Family;
use crate::entry::Entry;
use crate::heap::{Sweep, allocated};
use crate::layers::Layers;
use crate::limits::{MAX_DEPTH, WriteError, check_record, checked_expiry};
use crate::range::Range;
use crate::record::Field;
use crate::records::Records;
use crate::run::{NEVER, Row, Wide};
use crate::tally::{Counts, Tally};

#[derive(Clone, Default)]
pub struct Table {
    pub(crate) v4: Layers<u32>,
    pub(crate) v6: Layers<Wide>,
    /// By family.
    tallies: [Tally; 2],
    pub(crate) records: Records,
}

/// Runs the same code on the layers of either family, whose key types differ.
macro_rules! with_layers {
    ($family:expr, $v4:expr, $v6:expr, |$layers:ident| $body:expr) => {
        match $family {
            Family::V4 => {
                let $layers = $v4;
                $body
            }
            Family::V6 => {
                let $layers = $v6;
                $body
            }
        }
    };
}

impl Table {
    /// Whether nothing is stored, not even an expired range.
    pub fn is_empty(&self) -> bool {
        self.tallies.iter().all(|tally| tally.stored == 0)
    }

    pub fn counts(&self, now: u64) -> Counts {
        Counts::new(&self.tallies, now)
    }

    /// The earliest expiry of any stored range. Takes constant time.
    #[inline]
    pub fn next_expiry(&self) -> Option<u64> {
        Some(self.v4.soonest().min(self.v6.soonest())).filter(|&expiry| expiry != NEVER)
    }

    /// Whether any stored range has an expiry. If none has, the time makes no difference.
    #[inline]
    pub fn has_expiries(&self) -> bool {
        self.next_expiry().is_some()
    }

    /// Whether there is anything to reclaim.
    #[inline]
    pub fn has_expired(&self, now: u64) -> bool {
        self.next_expiry().is_some_and(|expiry| expiry <= now)
    }

    /// The most searches that a lookup takes. It follows how deep the ranges nest.
    pub fn layers(&self) -> usize {
        self.v4.len().max(self.v6.len())
    }

    pub fn distinct_records(&self) -> usize {
        self.records.records.len()
    }

    /// Sorted.
    pub fn field_names(&self) -> Vec<&[u8]> {
        let mut names: Vec<_> = self.records.names.strings().collect();
        names.sort_unstable();
        names
    }

    /// The bytes that the server's allocator holds for a boxed table.
    #[inline]
    pub fn memory(&self) -> usize {
        let expiries = self.tallies.iter().map(|tally| tally.expiries.heap_bytes());
        let ranges = self.v4.heap_bytes() + self.v6.heap_bytes() + expiries.sum::<usize>();
        allocated(size_of::<Self>()) + ranges + self.records.heap_bytes()
    }

    /// Exactly this range, expired or not.
    pub fn stored(&self, range: Range) -> Option<Entry<'_>> {
        let spot = with_layers!(range.family(), &self.v4, &self.v6, |layers| {
            layers.locate(range.first_bits(), range.last_bits())
        });
        Some(self.entry(range.family(), spot.present?))
    }

    /// The stored ranges that sort after `after`, expired or not, in order.
    pub fn entries_after(&self, after: Option<Range>) -> impl Iterator<Item = Entry<'_>> {
        self.rows_after(after)
            .map(|(family, row)| self.entry(family, row))
    }

    /// Those of [`Self::entries_after`] that lie wholly inside `within`. It visits no others but the
    /// ones that cross an end of `within`.
    pub fn entries_within(
        &self,
        within: Range,
        after: Option<Range>,
    ) -> impl Iterator<Item = Entry<'_>> {
        let (family, first) = (within.family(), within.first_bits());
        let start = Range::unchecked(family, first, first);
        let rows = self.rows_from(after.map_or(start, |after| after.max(start)));
        rows.take_while(move |(of, row)| *of == family && row.first <= within.last_bits())
            .filter(move |(_, row)| row.last <= within.last_bits())
            .map(|(family, row)| self.entry(family, row))
            .skip_while(move |entry| Some(entry.range) == after)
    }

    /// Stores a range, replacing the same range's fields and expiry. Returns whether it is new:
    /// not there, or expired. `now` decides only that and the depth, never what is stored.
    #[inline]
    pub fn set(
        &mut self,
        range: Range,
        expires_at: Option<u64>,
        fields: &[Field<'_>],
        now: u64,
        limit: &impl Limit,
    ) -> Result<bool, WriteError> {
        self.set_to_depth(range, expires_at, fields, now, limit, MAX_DEPTH)
    }

    /// [`Self::set`] with another bound on depth, which lets tests reach it often.
    #[doc(hidden)]
    pub fn set_to_depth(
        &mut self,
        range: Range,
        expires_at: Option<u64>,
        fields: &[Field<'_>],
        now: u64,
        limit: &impl Limit,
        depth: usize,
    ) -> Result<bool, WriteError> {
        let (family, first, last) = (range.family(), range.first_bits(), range.last_bits());
        // The range's leaf comes from memory while the record and the expiry are stored.
        with_layers!(family, &self.v4, &self.v6, |layers| layers
            .prefetch_for_write(last));
        let expiry = checked_expiry(expires_at)?;
        check_record(fields, limit)?;
        self.records
            .check_room(1, fields.iter().map(|&(name, _)| name), limit)?;
        let row = Row {
            first,
            last,
            value: self.records.acquire(fields),
            expiry,
        };
        self.tallies[family as usize].add(expiry);

        let (dropped, outcome) = with_layers!(family, &mut self.v4, &mut self.v6, |layers| {
            let spot = layers.locate(first, last);
            let new = spot.present.is_none_or(|row| row.expiry <= now);
            let is_bounded = new && spot.busy_layers >= depth && limit.binds();
            if is_bounded && layers.piles_up(first, last, depth, now) {
                (
                    Some(row),
                    Err(WriteError::TooDeep {
                        range,
                        limit: depth,
                    }),
                )
            } else {
                layers.put(&spot, row);
                (spot.present, Ok(new))
            }
        });
        dropped.inspect(|row| self.forget(family, row));
        outcome
    }

    /// Removes exactly this range, expired or not. If it was stored, returns whether it was
    /// unexpired.
    pub fn remove(&mut self, range: Range, now: u64) -> Option<bool> {
        let row = with_layers!(range.family(), &mut self.v4, &mut self.v6, |layers| {
            let spot = layers.locate(range.first_bits(), range.last_bits());
            spot.present.inspect(|_| layers.remove(&spot))
        })?;
        self.forget(range.family(), &row);
        Some(row.expiry > now)
    }

    /// Whether each family's ranges all lie inside one of `outer`. Dropping the table then costs less
    /// than [`Self::remove_within`].
    pub fn lies_within(&self, outer: &[Range]) -> bool {
        Family::BOTH.into_iter().all(|family| {
            let extent = with_layers!(family, &self.v4, &self.v6, |layers| layers.extent());
            extent.is_none_or(|(first, last)| {
                let holds =
                    |outer: &Range| outer.first_bits() <= first && last <= outer.last_bits();
                outer
                    .iter()
                    .any(|outer| outer.family() == family && holds(outer))
            })
        })
    }

    /// Removes the ranges that lie wholly inside `within`, expired or not, a leaf at a time. Returns
    /// how many were stored, and how many of those were unexpired.
    pub fn remove_within(&mut self, within: Range, now: u64) -> (u64, u64) {
        const BATCH: usize = 1 << 20;
        let tally = &mut self.tallies[within.family() as usize];
        let (before, mut live, mut expiries) = (tally.stored, 0, Vec::new());
        with_layers!(within.family(), &mut self.v4, &mut self.v6, |layers| {
            layers.remove_within(within.first_bits(), within.last_bits(), |row| {
                self.records.release(row.value);
                live += u64::from(row.expiry > now);
                expiries.push(row.expiry);
                if expiries.len() == BATCH {
                    tally.remove(&mut expiries);
                    expiries.clear();
                }
            })
        });
        tally.remove(&mut expiries);
        (before - tally.stored, live)
    }

    /// Removes up to `most` expired ranges, and returns them. Each family gets a share, so that a
    /// backlog in one does not leave the other's to pile up.
    pub fn reclaim(&mut self, now: u64, most: usize) -> Vec<Range> {
        let mut ranges = Vec::new();
        let first_share = if self.v6.soonest() <= now {
            most / 2
        } else {
            most
        };
        for (family, total) in [
            (Family::V4, first_share),
            (Family::V6, most),
            (Family::V4, most),
        ] {
            let rows = with_layers!(family, &mut self.v4, &mut self.v6, |layers| {
                layers.reclaim(now, total - ranges.len())
            });
            rows.iter().for_each(|row| self.records.release(row.value));
            let mut expiries: Vec<_> = rows.iter().map(|row| row.expiry).collect();
            self.tallies[family as usize].remove(&mut expiries);
            ranges.extend(
                rows.iter()
                    .map(|row| Range::unchecked(family, row.first, row.last)),
            );
        }
        ranges
    }

    /// Offers every heap block to `defragmenter`, from `cursor` (at first 0). Returns the cursor to
    /// go on from if time ran out. Writes in between only make it skip or repeat some blocks.
    pub fn defragment(&mut self, cursor: u64, defragmenter: &mut impl Defragmenter) -> Option<u64> {
        self.sweep(&mut Sweep::new(defragmenter, cursor))
            .break_value()
    }

    fn sweep(&mut self, sweep: &mut Sweep<impl Defragmenter>) -> ControlFlow<u64> {
        self.v4.defragment(sweep)?;
        self.v6.defragment(sweep)?;
        self.tallies
            .iter_mut()
            .try_for_each(|tally| tally.expiries.defragment(sweep))?;
        self.records.defragment(sweep)
    }

    pub(crate) fn rows_after(&self, after: Option<Range>) -> impl Iterator<Item = (Family, Row)> {
        let rows = self.rows_from(after.unwrap_or(Range::unchecked(Family::V4, 0, 0)));
        rows.skip_while(move |(family, row)| {
            Some(Range::unchecked(*family, row.first, row.last)) == after
        })
    }

    fn rows_from(&self, from: Range) -> impl Iterator<Item = (Family, Row)> {
        let bounds = (from.first_bits(), from.last_bits());
        let (v4, v6) = match from.family() {
            Family::V4 => (Some(self.v4.rows_from(bounds)), self.v6.rows_from((0, 0))),
            Family::V6 => (None, self.v6.rows_from(bounds)),
        };
        let v4 = v4.into_iter().flatten().map(|row| (Family::V4, row));
        v4.chain(v6.map(|row| (Family::V6, row)))
    }

    /// Adds sorted, disjoint rows to the end of a layer. Each holds a use of its record.
    pub(crate) fn extend(&mut self, family: Family, layer: usize, rows: &[Row]) {
        with_layers!(family, &mut self.v4, &mut self.v6, |layers| layers
            .extend(layer, rows));
        let tally = &mut self.tallies[family as usize];
        rows.iter().for_each(|row| tally.add(row.expiry));
    }

    #[inline(always)]
    pub(crate) fn entry(&self, family: Family, row: Row) -> Entry<'_> {
        Entry {
            range: Range::unchecked(family, row.first, row.last),
            expires_at: Some(row.expiry).filter(|&expiry| expiry != NEVER),
            fields: self.records.fields(row.value),
        }
    }

    fn forget(&mut self, family: Family, row: &Row) {
        self.tallies[family as usize].remove(&mut [row.expiry]);
        self.records.release(row.value);
    }
}
