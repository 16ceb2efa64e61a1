//! Finding the range that answers for an address: the narrowest unexpired one that holds it, and
//! among equals the later one.

use crate::address::{Address, Family};
use crate::entry::Entry;
use crate::layers::{Pending, precedence};
use crate::run::{GROUP, Row, Wide};
use crate::table::Table;

/// Fewer addresses than this are looked up one by one, which needs no setting up.
const SMALL_GROUP: usize = 4;

/// A lookup that is waiting for memory. Whatever the caller does before it finishes is free.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    table: &'a Table,
    pending: ByFamily<'a>,
}

#[derive(Clone, Copy)]
enum ByFamily<'a> {
    V4(Pending<'a, u32>),
    V6(Pending<'a, Wide>),
}

impl<'a> Search<'a> {
    /// The entry's record is still on its way from memory.
    #[inline(always)]
    pub fn finish(self, now: u64) -> Option<Entry<'a>> {
        let table = self.table;
        let (family, row) = self.row(now)?;
        table.records.records.prefetch_likely(row.value);
        Some(table.entry(family, row))
    }

    /// Whether there is an answer.
    #[inline(always)]
    pub fn finds(self, now: u64) -> bool {
        self.row(now).is_some()
    }

    #[inline(always)]
    fn row(self, now: u64) -> Option<(Family, Row)> {
        let (family, row) = match self.pending {
            ByFamily::V4(pending) => (Family::V4, pending.finish(now)),
            ByFamily::V6(pending) => (Family::V6, pending.finish(now)),
        };
        (row.expiry > now).then_some((family, row))
    }
}

impl Table {
    #[inline(always)]
    pub fn search(&self, address: Address) -> Search<'_> {
        let pending = match address.family() {
            Family::V4 => ByFamily::V4(self.v4.begin(address.bits())),
            Family::V6 => ByFamily::V6(self.v6.begin(address.bits())),
        };
        Search {
            table: self,
            pending,
        }
    }

    pub fn get(&self, address: Address, now: u64) -> Option<Entry<'_>> {
        self.search(address).finish(now)
    }

    /// [`Self::get`] for each address in turn, and several times faster.
    #[inline]
    pub fn get_each<'a>(
        &'a self,
        addresses: &[Address],
        now: u64,
        mut answer: impl FnMut(Option<Entry<'a>>),
    ) {
        if addresses.len() < SMALL_GROUP {
            return (addresses.iter()).for_each(|&address| answer(self.get(address, now)));
        }
        for group in addresses.chunks(GROUP) {
            self.get_group(group, now, |_, entry| answer(entry));
        }
    }

    /// Looks up at most [`GROUP`] addresses. `answer` gets each one's index, in turn.
    #[inline(always)]
    pub(crate) fn get_group<'a>(
        &'a self,
        group: &[Address],
        now: u64,
        mut answer: impl FnMut(usize, Option<Entry<'a>>),
    ) {
        let (mut rows, pool) = ([Row::GAP; GROUP], &self.records.records);
        self.v4.best_each(Family::V4, group, now, &mut rows);
        self.v6.best_each(Family::V6, group, now, &mut rows);
        let rows = &rows[..group.len()];
        rows.iter().for_each(|row| pool.prefetch_slot(row.value));
        rows.iter().for_each(|row| pool.prefetch(row.value));
        for (index, (address, &row)) in group.iter().zip(rows).enumerate() {
            answer(
                index,
                (row.expiry > now).then(|| self.entry(address.family(), row)),
            );
        }
    }

    /// Every unexpired range that holds the address, in the order that they would answer.
    pub fn matches(&self, address: Address, now: u64) -> impl ExactSizeIterator<Item = Entry<'_>> {
        let mut rows: Vec<Row> = match address.family() {
            Family::V4 => self.v4.holding(address.bits(), now).collect(),
            Family::V6 => self.v6.holding(address.bits(), now).collect(),
        };
        rows.sort_unstable_by_key(precedence);
        rows.into_iter()
            .map(move |row| self.entry(address.family(), row))
    }
}
