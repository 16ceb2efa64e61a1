//! The table: ranges of both families, their records and their expiry times.
//!
//! Times are Unix milliseconds. A range has expired once `now` reaches its expiry. It stays
//! stored, unseen by lookups, until it is removed or reclaimed.

use std::ops::ControlFlow;

use crate::heap::{Defragmenter, Sweep, allocated};
use crate::layers::{Layers, precedence};
use crate::limits::checked_expiry;
use crate::records::Records;
use crate::run::{GROUP, NEVER, Row, Run, Total, Wide};
use crate::{Address, Family, Field, Fields, Limits, Range, WriteError};

#[derive(Clone, Default)]
pub struct Table {
    v4: Layers<u32>,
    v6: Layers<Wide>,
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

/// Counts a family's unexpired ranges at any time, without visiting them.
#[derive(Clone, Default)]
struct Tally {
    stored: u64,
    /// How many ranges expire at each time.
    expiries: Run<u64, Total>,
}

impl Tally {
    #[inline]
    fn add(&mut self, expiry: u64, change: i64) {
        self.stored = self.stored.wrapping_add_signed(change);
        if expiry != NEVER {
            self.expiries.update(expiry.into(), |row| {
                let count = row.map_or(0, |row| row.value).wrapping_add_signed(change);
                (count > 0).then(|| Row::point(expiry, count))
            });
        }
    }
}

/// A range with its record.
#[derive(Clone)]
pub struct Entry<'a> {
    pub range: Range,
    pub expires_at: Option<u64>,
    pub fields: Fields<'a>,
}

impl Entry<'_> {
    pub fn is_live(&self, now: u64) -> bool {
        self.expires_at.is_none_or(|expiry| expiry > now)
    }
}

/// A table's ranges as of some time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Unexpired.
    pub ipv4: u64,
    /// Unexpired.
    pub ipv6: u64,
    /// Unexpired, with an expiry.
    pub expiring: u64,
    /// Expired and still stored.
    pub expired: u64,
}

impl Counts {
    pub fn live(&self) -> u64 {
        self.ipv4 + self.ipv6
    }
}

impl Table {
    /// Whether nothing is stored, not even an expired range.
    pub fn is_empty(&self) -> bool {
        self.tallies.iter().all(|tally| tally.stored == 0)
    }

    pub fn counts(&self, now: u64) -> Counts {
        let [v4, v6] = &self.tallies;
        let [v4_expired, v6_expired] = [v4, v6].map(|tally| tally.expiries.total_through(now));
        let expired = v4_expired + v6_expired;
        Counts {
            ipv4: v4.stored - v4_expired,
            ipv6: v6.stored - v6_expired,
            expiring: v4.expiries.summary().0 + v6.expiries.summary().0 - expired,
            expired,
        }
    }

    /// Whether any stored range has an expiry. If none has, the time makes no difference.
    #[inline]
    pub fn has_expiries(&self) -> bool {
        self.tallies
            .iter()
            .any(|tally| tally.expiries.summary().0 > 0)
    }

    /// The earliest expiry of any stored range. Takes constant time.
    #[inline]
    pub fn next_expiry(&self) -> Option<u64> {
        let by_family = self.tallies.iter();
        by_family.filter_map(|tally| tally.expiries.lowest()).min()
    }

    /// Whether there is anything to reclaim.
    #[inline]
    pub fn has_expired(&self, now: u64) -> bool {
        self.next_expiry().is_some_and(|expiry| expiry <= now)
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
    pub fn memory(&self) -> usize {
        let expiries = self.tallies.iter().map(|tally| tally.expiries.heap_bytes());
        let ranges = self.v4.heap_bytes() + self.v6.heap_bytes() + expiries.sum::<usize>();
        allocated(size_of::<Self>()) + ranges + self.records.heap_bytes()
    }

    /// The narrowest unexpired range that holds the address; among equals, the later one.
    #[inline]
    pub fn get(&self, address: Address, now: u64) -> Option<Entry<'_>> {
        let row = with_layers!(address.family(), &self.v4, &self.v6, |layers| {
            layers.best(address.bits(), now)
        })?;
        self.records.records.prefetch(row.value as u32);
        Some(self.entry(address.family(), row))
    }

    /// [`Self::get`] for each address in turn, and faster.
    pub fn get_each<'a>(
        &'a self,
        addresses: &[Address],
        now: u64,
        mut answer: impl FnMut(Option<Entry<'a>>),
    ) {
        for group in addresses.chunks(GROUP) {
            if let [only] = *group {
                answer(self.get(only, now));
                continue;
            }
            let mut rows = [None; GROUP];
            self.v4.best_each(Family::V4, group, now, &mut rows);
            self.v6.best_each(Family::V6, group, now, &mut rows);
            for row in rows.iter().flatten() {
                self.records.records.prefetch(row.value as u32);
            }
            for (address, row) in group.iter().zip(&rows) {
                answer(row.map(|row| self.entry(address.family(), row)));
            }
        }
    }

    /// Every unexpired range that holds the address, in the order that they would answer.
    pub fn matches(&self, address: Address, now: u64) -> impl ExactSizeIterator<Item = Entry<'_>> {
        let mut rows: Vec<Row> = with_layers!(address.family(), &self.v4, &self.v6, |layers| {
            layers.holding(address.bits(), now).collect()
        });
        rows.sort_unstable_by_key(precedence);
        rows.into_iter()
            .map(move |row| self.entry(address.family(), row))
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

    /// Stores a range, replacing the same range's fields and expiry. Returns whether it is new:
    /// not there, or expired. `now` decides only that and the depth, never what is stored.
    pub fn set(
        &mut self,
        range: Range,
        expires_at: Option<u64>,
        fields: &[Field<'_>],
        now: u64,
        limits: &Limits,
    ) -> Result<bool, WriteError> {
        let expiry = checked_expiry(expires_at)?;
        limits.check_record(fields)?;
        self.records
            .check_room(1, fields.iter().map(|&(name, _)| name), limits)?;
        let (first, last) = (range.first_bits(), range.last_bits());
        let (old, new) = with_layers!(range.family(), &mut self.v4, &mut self.v6, |layers| {
            let spot = layers.locate(first, last);
            let new = spot.present.is_none_or(|row| row.expiry <= now);
            if new
                && spot.busy_layers >= limits.depth
                && layers.piles_up(first, last, limits.depth, now)
            {
                return Err(WriteError::TooDeep {
                    range,
                    limit: limits.depth,
                });
            }
            let value = self.records.acquire(fields).into();
            layers.put(
                spot.layer,
                Row {
                    first,
                    last,
                    value,
                    expiry,
                },
            );
            (spot.present, new)
        });
        self.tallies[range.family() as usize].add(expiry, 1);
        if let Some(old) = old {
            self.forget(range.family(), old);
        }
        Ok(new)
    }

    /// Removes exactly this range, expired or not. If it was stored, returns whether it was
    /// unexpired.
    pub fn remove(&mut self, range: Range, now: u64) -> Option<bool> {
        let row = with_layers!(range.family(), &mut self.v4, &mut self.v6, |layers| {
            let spot = layers.locate(range.first_bits(), range.last_bits());
            spot.present
                .inspect(|row| layers.remove(spot.layer, row.first))
        })?;
        self.forget(range.family(), row);
        Some(row.expiry > now)
    }

    /// Removes one expired range, if there is any.
    pub fn reclaim(&mut self, now: u64) -> Option<Range> {
        Family::BOTH.into_iter().find_map(|family| {
            let row = with_layers!(family, &mut self.v4, &mut self.v6, |layers| {
                let (layer, row) = layers.any_expired(now)?;
                layers.remove(layer, row.first);
                row
            });
            self.forget(family, row);
            Some(Range::unchecked(family, row.first, row.last))
        })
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
        let bounds = after.map(|range| (range.first_bits(), range.last_bits()));
        let (v4, v6) = match after.map(Range::family) {
            Some(Family::V6) => (None, self.v6.rows_after(bounds)),
            _ => (Some(self.v4.rows_after(bounds)), self.v6.rows_after(None)),
        };
        let v4 = v4.into_iter().flatten().map(|row| (Family::V4, row));
        v4.chain(v6.map(|row| (Family::V6, row)))
    }

    /// Adds sorted, disjoint rows to the end of a layer. Each holds a use of its record.
    pub(crate) fn extend(&mut self, family: Family, layer: usize, rows: &[Row]) {
        with_layers!(family, &mut self.v4, &mut self.v6, |layers| layers
            .extend(layer, rows));
        for same in rows.chunk_by(|a, b| a.expiry == b.expiry) {
            self.tallies[family as usize].add(same[0].expiry, same.len() as i64);
        }
    }

    fn forget(&mut self, family: Family, row: Row) {
        self.tallies[family as usize].add(row.expiry, -1);
        self.records.release(row.value as u32);
    }

    #[inline(always)]
    fn entry(&self, family: Family, row: Row) -> Entry<'_> {
        Entry {
            range: Range::unchecked(family, row.first, row.last),
            expires_at: Some(row.expiry).filter(|&expiry| expiry != NEVER),
            fields: self.records.fields(row.value as u32),
        }
    }
}
