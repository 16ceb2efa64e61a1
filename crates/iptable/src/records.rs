//! A table's records, each stored once, and their field names, each stored once.

use std::ops::ControlFlow;

use bloomrange_base::{Defragmenter, Limit};
use smallvec::SmallVec;

use crate::dumps::Dumps;
use crate::entry::Fields;
use crate::heap::Sweep;
use crate::limits::{NAMES, WriteError};
use crate::pool::Pool;
use crate::record::{self, Field, Record};

#[derive(Clone, Default)]
pub struct Records {
    pub records: Pool,
    /// Each distinct record uses each of its names once.
    pub names: Pool,
    pub dumps: Dumps,
}

impl Records {
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        self.records.heap_bytes() + self.names.heap_bytes()
    }

    #[inline(always)]
    pub fn fields(&self, id: u32) -> Fields<'_> {
        Fields::new(&self.names, Record(self.records.padded(id)))
    }

    /// Whether `records` more records, which use these distinct names, would fit.
    #[inline]
    pub fn check_room<'a>(
        &self,
        records: usize,
        names: impl ExactSizeIterator<Item = &'a [u8]>,
        limit: &impl Limit,
    ) -> Result<(), WriteError> {
        if self.records.len().saturating_add(records) > Pool::MAX_LEN {
            return Err(WriteError::TooManyRecords);
        }
        if self.names.len() + names.len() <= NAMES.client {
            return Ok(());
        }
        match names.filter(|name| self.names.find(name).is_none()).count() {
            0 => Ok(()),
            new => (NAMES.check(self.names.len() + new, limit)).map_err(WriteError::TooManyNames),
        }
    }

    /// Takes one use of the record with these fields, which have been checked.
    pub fn acquire(&mut self, fields: &[Field<'_>]) -> u32 {
        let (mut names, mut usual) = (SmallVec::<[u32; 16]>::new(), 0);
        for &(name, _) in fields {
            // Records mostly list their names in the order of their numbers. A free number reads as
            // the empty name, which must therefore be searched for.
            let is_usual = !name.is_empty() && self.names.get(usual) == name;
            let found = is_usual.then_some(usual).or_else(|| self.names.find(name));
            let id = match found {
                Some(id) => self.names.retain(id),
                None => self.names.add(name),
            };
            names.push(id);
            usual = id + 1;
        }
        let mut packed = Vec::with_capacity(64);
        record::pack(&names, fields, &mut packed);
        let Some(id) = self.records.find(&packed) else {
            return self.records.add(&packed);
        };
        names.into_iter().for_each(|name| self.names.release(name));
        self.records.retain(id)
    }

    #[inline]
    pub fn release(&mut self, id: u32) {
        if self.records.is_last_use(id) {
            let record = Record(self.records.padded(id));
            self.dumps
                .record_freed(id, Fields::new(&self.names, record));
            record
                .fields()
                .for_each(|(name, _)| self.names.release(name));
        }
        self.records.release(id);
    }

    pub fn defragment(&mut self, sweep: &mut Sweep<impl Defragmenter>) -> ControlFlow<u64> {
        self.records.defragment(sweep)?;
        self.names.defragment(sweep)
    }
}
