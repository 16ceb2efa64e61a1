//! A list of tables, each finer than the one before: adding, growing and deleting.

use std::cell::Cell;

use bloomrange_base::{Limit, NoMemory};

use super::locator::Locator;
use super::shape::{Hash, Shape};
use super::shrink::{self, Effort};
use super::slots::BUCKET_SLOTS;
use super::table::{MAX_EVICTIONS, RECORD_BYTES, Table};
use crate::cuckoo::batch;
use crate::cuckoo::layout::{Adding, Freed, Layout, Refusal, Table as _, resize};
use crate::cuckoo::report::Report;

pub struct Nested {
    pub(in crate::cuckoo) tables: Box<[Table]>,
    pub(super) error_rate: f64,
    /// Each table is the one before, doubled so many times. With 0 the filter does not grow.
    pub(super) doublings: u8,
    pub(super) items: u64,
    pub(super) deletes: u64,
    /// The newest table's bucket that shrinking empties next.
    pub(super) sweep: u64,
    /// Tells this filter's dumps from those of another with the same counts. It is never saved.
    pub(super) dump_id: Cell<u32>,
}

impl Layout for Nested {
    type Table = Table;

    #[inline(always)]
    fn hash(&self, item: &[u8]) -> Hash {
        self.locator(&self.tables[0]).hash(item)
    }

    #[inline(always)]
    fn tables(&self) -> &[Table] {
        &self.tables
    }

    #[inline(always)]
    fn target(&self) -> &Table {
        &self.tables[self.oldest_with_room().unwrap_or(0)]
    }

    /// The oldest tables fill first, so that the newest empties as items come and go.
    #[inline(always)]
    fn add_run(&mut self, hashes: &[Hash]) -> usize {
        let target = self.oldest_with_room();
        let run = target.map_or(0, |place| self.tables[place].add_run(hashes));
        self.items = self.items.saturating_add(run as u64);
        run
    }

    fn add(&mut self, hash: Hash, _rules: Adding, limit: &impl Limit) -> Result<(), Refusal> {
        if self.add_run(&[hash]) == 1 {
            return Ok(());
        }
        let can_count = |table: &Table| table.can_count_when_full(table.probe(hash));
        let target = self.oldest_with_room();
        let place = match target.or_else(|| self.tables.iter().rposition(can_count)) {
            Some(place) => place,
            None => self.grow(limit)?,
        };
        let table = &self.tables[place];
        if table.records() > 0 && !table.is_counted(table.probe(hash)) {
            limit.admit(self.memory() + table.deferred_bytes(), RECORD_BYTES)?;
        }
        let table = &mut self.tables[place];
        match table.room() {
            0 => table.add_to_counter(table.probe(hash), 1),
            _ => table.add(table.probe(hash)),
        }
        self.items = self.items.saturating_add(1);
        Ok(())
    }
}

impl Nested {
    pub fn new(
        capacity: u64,
        error_rate: f64,
        expansion: u16,
        limit: &impl Limit,
    ) -> Result<Self, NoMemory> {
        // Tables of one size would make lookups slower with every growth.
        let doublings = match expansion {
            0 => 0,
            _ => expansion.max(2).next_power_of_two().ilog2() as u8,
        };
        let first = Shape::first(capacity, error_rate, doublings > 0);
        Self::empty(&[first], error_rate, doublings, limit)
    }

    pub(super) fn empty(
        shapes: &[Shape],
        error_rate: f64,
        doublings: u8,
        limit: &impl Limit,
    ) -> Result<Self, NoMemory> {
        limit.admit(0, shapes.iter().map(Shape::bytes).sum())?;
        let mut tables = Vec::with_capacity(shapes.len());
        for &shape in shapes {
            tables.push(Table::new(shape)?);
        }
        Ok(Self {
            tables: tables.into(),
            error_rate,
            doublings,
            items: 0,
            deletes: 0,
            sweep: 0,
            dump_id: Cell::new(0),
        })
    }

    #[inline(always)]
    pub fn locator(&self, table: &Table) -> Locator {
        Locator {
            shape: table.shape,
            error_rate: self.error_rate,
        }
    }

    #[inline(always)]
    fn oldest_with_room(&self) -> Option<usize> {
        self.tables.iter().position(|table| table.room() > 0)
    }

    /// Returns the new table's place.
    fn grow(&mut self, limit: &impl Limit) -> Result<usize, Refusal> {
        if self.doublings == 0 {
            return Err(Refusal::Full);
        }
        let shapes = self.tables.iter().map(|table| table.shape);
        let shape = Shape::next(shapes, self.error_rate, self.doublings).ok_or(Refusal::Full)?;
        limit.admit(self.memory(), shape.bytes())?;
        let table = Table::new(shape)?;
        resize(&mut self.tables, |tables| tables.push(table));
        Ok(self.tables.len() - 1)
    }

    /// Takes the match in the newest table. If that was another item's entry, then this item's own,
    /// which is no finer, answers for that item from now on.
    pub fn delete(&mut self, item: &[u8]) -> Option<Freed> {
        let hash = batch::fetch(self, item);
        (self.tables.iter_mut().rev()).position(|table| table.remove(table.probe(hash)))?;
        self.items = self.items.saturating_sub(1);
        self.deletes = self.deletes.saturating_add(1);
        Some(self.shrink(Effort::AfterDelete).unwrap_or_default())
    }

    /// `None` if there was nothing to do.
    pub fn compact(&mut self) -> Option<Freed> {
        self.shrink(Effort::Asked)
    }

    #[inline]
    fn shrink(&mut self, effort: Effort) -> Option<Freed> {
        shrink::step(&mut self.tables, &mut self.sweep, effort)
    }

    pub fn memory(&self) -> u64 {
        self.tables.iter().map(Table::memory).sum()
    }

    pub fn try_clone(&self) -> Option<Self> {
        Some(Self {
            tables: (self.tables.iter().map(Table::try_clone)).collect::<Option<_>>()?,
            dump_id: Cell::new(0),
            ..*self
        })
    }

    pub fn error_rates(&self) -> (Option<f64>, f64) {
        let rates = (self.tables.iter()).map(|table| table.shape.error_rate(table.entries));
        (Some(self.error_rate), rates.sum())
    }

    pub fn report(&self) -> Report {
        Report {
            buckets: self.tables[0].shape.buckets,
            tables: self.tables.len() as u64,
            items: self.items,
            deletes: self.deletes,
            bucket_size: BUCKET_SLOTS.into(),
            expansion: u64::from(self.doublings > 0) << self.doublings,
            max_iterations: MAX_EVICTIONS.into(),
            capacity: self.tables.iter().map(|table| table.shape.capacity).sum(),
            deferred_bytes: self.tables[0].deferred_bytes(),
        }
    }
}
