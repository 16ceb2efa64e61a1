//! A list of tables: adding, growing, deleting and compacting, in RedisBloom's order.

use std::cell::Cell;

use bloomrange_base::{Limit, NoMemory, zeroed};

use super::table::{FINGERPRINTS, Hash, Locator, Table};
use crate::cuckoo::batch;
use crate::cuckoo::layout::{Adding, Freed, Layout, Refusal, drop_newest, resize, try_copy};
use crate::cuckoo::report::Report;
use crate::cuckoo::spec::Spec;

/// What fixes the size of every table.
#[derive(Clone, Copy)]
pub struct Geometry {
    /// Of the first table.
    pub buckets: u64,
    pub bucket_size: u8,
    pub expansion: u16,
}

impl Geometry {
    /// Of the table at this place. It saturates, and then no memory can be had.
    pub fn buckets_at(self, place: usize) -> u64 {
        let growth = u64::from(self.expansion).saturating_pow(place as u32);
        self.buckets.saturating_mul(growth)
    }

    pub fn bytes_at(self, place: usize) -> u64 {
        (self.buckets_at(place)).saturating_mul(self.bucket_size.into())
    }

    pub fn table(self, place: usize, slots: Box<[u8]>) -> Table {
        let locator = Locator {
            buckets: self.buckets_at(place),
            bucket_size: self.bucket_size.into(),
        };
        Table { slots, locator }
    }

    /// The empty tables at these places, beside `held` bytes.
    pub fn allocate(
        self,
        places: std::ops::Range<usize>,
        held: u64,
        limit: &impl Limit,
    ) -> Result<Vec<Table>, NoMemory> {
        let sizes = places.clone().map(|place| self.bytes_at(place));
        let structs = (places.len() * size_of::<Table>()) as u64;
        limit.admit(held, sizes.fold(structs, u64::saturating_add))?;
        let mut tables = Vec::with_capacity(places.len());
        for place in places {
            limit.admit_string(self.bytes_at(place))?;
            tables.push(self.table(place, zeroed(self.bytes_at(place))?));
        }
        Ok(tables)
    }
}

pub struct Classic {
    pub(in crate::cuckoo) tables: Box<[Table]>,
    pub(super) geometry: Geometry,
    pub(super) max_iterations: u16,
    pub(super) items: u64,
    pub(super) deletes: u64,
    /// Of all tables, which may be thousands.
    pub(super) slots: u64,
    /// Whether no fingerprint has moved since the last dump began. One that moves to a part which
    /// has been sent would be missing from the copy.
    pub(super) is_dump_sound: Cell<bool>,
}

impl Layout for Classic {
    type Table = Table;

    #[inline(always)]
    fn hash(&self, item: &[u8]) -> Hash {
        Hash::of(item)
    }

    #[inline(always)]
    fn tables(&self) -> &[Table] {
        &self.tables
    }

    #[inline(always)]
    fn target(&self) -> &Table {
        &self.tables[self.tables.len() - 1]
    }

    #[inline(always)]
    fn add(&mut self, hash: Hash, rules: Adding, limit: &impl Limit) -> Result<(), Refusal> {
        let mut newest_first = self.tables.iter_mut().rev();
        if !newest_first.any(|table| table.replace(hash, 0, hash.fingerprint)) {
            self.make_room(hash, rules, limit)?;
        }
        self.items = self.items.saturating_add(1);
        Ok(())
    }
}

impl Classic {
    pub fn new(
        capacity: u64,
        bucket_size: u8,
        max_iterations: u16,
        expansion: u16,
        limit: &impl Limit,
    ) -> Result<Self, NoMemory> {
        let geometry = Geometry {
            buckets: (capacity / u64::from(bucket_size)).next_power_of_two(),
            bucket_size,
            expansion: u16::from(expansion > 0) * expansion.next_power_of_two(),
        };
        let tables = geometry.allocate(0..1, 0, limit)?;
        Ok(Self::from_tables(tables, geometry, max_iterations))
    }

    pub(super) fn from_tables(tables: Vec<Table>, geometry: Geometry, max_iterations: u16) -> Self {
        Self {
            slots: tables.iter().map(|table| table.slots.len() as u64).sum(),
            tables: tables.into(),
            geometry,
            max_iterations,
            items: 0,
            deletes: 0,
            is_dump_sound: Cell::new(false),
        }
    }

    /// Stores the fingerprint by evicting in the newest table, or else in a new one.
    #[inline(never)]
    fn make_room(&mut self, hash: Hash, rules: Adding, limit: &impl Limit) -> Result<(), Refusal> {
        let count = self.tables.len();
        if !self.tables[count - 1].evict(hash, self.max_iterations) {
            if self.geometry.expansion == 0 {
                return Err(Refusal::Full);
            }
            let is_at = |most: u32| count >= most as usize;
            if is_at(Spec::MAX_CLASSIC_TABLES) || is_at(rules.max_tables) && limit.binds() {
                return Err(Refusal::TooManyTables);
            }
            let new = (self.geometry).allocate(count..count + 1, self.memory(), limit)?;
            resize(&mut self.tables, |tables| tables.extend(new));
            self.slots += self.geometry.bytes_at(count);
            self.tables[count].replace(hash, 0, hash.fingerprint);
        }
        self.is_dump_sound.set(false);
        Ok(())
    }

    pub fn delete(&mut self, item: &[u8]) -> Option<Freed> {
        let hash = batch::fetch(self, item);
        (self.tables.iter_mut().rev())
            .position(|table| table.replace(hash, hash.fingerprint, 0))?;
        // Adds made during a dump leave a copy with more fingerprints than its header counts.
        self.items = self.items.saturating_sub(1);
        self.deletes = self.deletes.saturating_add(1);
        let is_due = self.tables.len() > 1 && self.deletes as f64 > self.items as f64 * 0.1;
        Some(if is_due {
            self.empty_tables(false)
        } else {
            Freed::new()
        })
    }

    /// `None` if there was nothing to do.
    pub fn compact(&mut self) -> Option<Freed> {
        (self.tables.len() > 1 || self.deletes > 0).then(|| self.empty_tables(true))
    }

    /// Goes from the newest table down, past one that cannot be emptied only if `is_thorough`.
    fn empty_tables(&mut self, is_thorough: bool) -> Freed {
        let mut freed = Freed::new();
        for place in (1..self.tables.len()).rev() {
            self.is_dump_sound.set(false);
            let (older, rest) = self.tables.split_at_mut(place);
            match (rest[0].empty_into(older), rest.len()) {
                (true, 1) => {
                    self.slots -= self.geometry.bytes_at(place);
                    drop_newest(&mut self.tables, &mut freed);
                }
                (false, _) if !is_thorough => break,
                _ => {}
            }
        }
        self.deletes = 0;
        freed
    }

    pub fn memory(&self) -> u64 {
        self.slots + size_of_val(&*self.tables) as u64
    }

    pub fn try_clone(&self) -> Option<Self> {
        let copy = |table: &Table| try_copy(&table.slots).map(|slots| Table { slots, ..*table });
        Some(Self {
            tables: self.tables.iter().map(copy).collect::<Option<_>>()?,
            is_dump_sound: Cell::new(false),
            ..*self
        })
    }

    /// Each table is taken to be as full as the whole. An absent item meets two buckets in each.
    pub fn error_rates(&self) -> (Option<f64>, f64) {
        let load = (self.items as f64 / self.slots as f64).min(1.0);
        let slots_met = 2.0 * f64::from(self.geometry.bucket_size) * self.tables.len() as f64;
        (
            None,
            1.0 - (1.0 - load / FINGERPRINTS as f64).powf(slots_met),
        )
    }

    pub fn report(&self) -> Report {
        Report {
            buckets: self.geometry.buckets,
            tables: self.tables.len() as u64,
            items: self.items,
            deletes: self.deletes,
            bucket_size: self.geometry.bucket_size.into(),
            expansion: self.geometry.expansion.into(),
            max_iterations: self.max_iterations.into(),
            capacity: self.slots,
            deferred_bytes: 0,
        }
    }
}
