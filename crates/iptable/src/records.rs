//! A table's records, each stored once, and their field names, each stored once.
//!
//! A record is its fields in order. A field is `value length << 1 | named`, then its name's number
//! if `named`, then the value. Otherwise the name is the one numbered after the previous field's.

use std::ops::ControlFlow;

use crate::heap::{Defragmenter, Sweep};
use crate::pool::Pool;
use crate::{Limits, WriteError, varint};

/// A name and a value.
pub type Field<'a> = (&'a [u8], &'a [u8]);

/// The names under which a reply gives a range's bounds and its expiry.
pub const RANGE_FIELD: &str = "range";
pub const EXPIRES_AT_FIELD: &str = "expires-at";

#[derive(Clone, Default)]
pub struct Records {
    pub(crate) records: Pool,
    /// Each distinct record uses each of its names once.
    pub(crate) names: Pool,
}

impl Records {
    pub fn heap_bytes(&self) -> usize {
        self.records.heap_bytes() + self.names.heap_bytes()
    }

    #[inline]
    pub fn fields(&self, id: u32) -> Fields<'_> {
        Fields {
            names: &self.names,
            packed: Packed::new(self.records.get(id)),
        }
    }

    /// Whether `records` more records, which use these distinct names, would fit.
    pub fn check_room<'a>(
        &self,
        records: usize,
        names: impl ExactSizeIterator<Item = &'a [u8]>,
        limits: &Limits,
    ) -> Result<(), WriteError> {
        if self.records.len().saturating_add(records) > Pool::MAX_LEN {
            return Err(WriteError::TooManyRecords);
        }
        let room = limits.names.saturating_sub(self.names.len());
        if names.len() > room && names.filter(|name| self.names.find(name).is_none()).count() > room
        {
            return Err(WriteError::TooManyNames(limits.names));
        }
        Ok(())
    }

    /// Takes one use of the record with these fields, which have been checked.
    pub fn acquire(&mut self, fields: &[Field<'_>]) -> u32 {
        let size = fields.iter().map(|(_, value)| value.len() + 4).sum();
        let (mut packed, mut usual_name, mut new_names) = (Vec::with_capacity(size), 0, Vec::new());
        for &(name, value) in fields {
            // A free number reads as the empty name, which must therefore be searched for.
            let usual = !name.is_empty() && self.names.get(usual_name) == name;
            let id = if usual {
                Some(usual_name)
            } else {
                self.names.find(name)
            };
            let id = id.unwrap_or_else(|| *new_names.push_mut(self.names.add(name)));
            varint::put(
                &mut packed,
                (value.len() as u64) << 1 | u64::from(id != usual_name),
            );
            if id != usual_name {
                varint::put(&mut packed, id);
            }
            packed.extend_from_slice(value);
            usual_name = id + 1;
        }
        if let Some(id) = self.records.find(&packed) {
            self.records.retain(id);
            return id;
        }
        let mut new_names = new_names.into_iter().peekable();
        for (name, _) in Packed::new(&packed) {
            if new_names.next_if_eq(&name).is_none() {
                self.names.retain(name);
            }
        }
        self.records.add(&packed)
    }

    pub fn release(&mut self, id: u32) {
        self.records.release(id, |packed| {
            Packed::new(packed).for_each(|(name, _)| self.names.release(name, |_| ()));
        });
    }

    pub fn defragment(&mut self, sweep: &mut Sweep<impl Defragmenter>) -> ControlFlow<u64> {
        self.records.defragment(sweep)?;
        self.names.defragment(sweep)
    }
}

/// A record's name numbers and values.
#[derive(Clone)]
struct Packed<'a> {
    rest: &'a [u8],
    usual_name: u32,
}

impl<'a> Packed<'a> {
    fn new(rest: &'a [u8]) -> Self {
        Self {
            rest,
            usual_name: 0,
        }
    }
}

impl<'a> Iterator for Packed<'a> {
    type Item = (u32, &'a [u8]);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.rest.is_empty() {
            return None;
        }
        let head: usize = varint::take(&mut self.rest)?;
        let name = if head & 1 == 1 {
            varint::take(&mut self.rest)?
        } else {
            self.usual_name
        };
        self.usual_name = name + 1;
        Some((name, self.rest.split_off(..head >> 1)?))
    }
}

/// A record's own fields, in the order given.
#[derive(Clone)]
pub struct Fields<'a> {
    names: &'a Pool,
    packed: Packed<'a>,
}

impl<'a> Fields<'a> {
    /// Finds values by name. Each search goes on from the last hit, so names that are asked for
    /// in the record's order take one pass in all.
    #[inline]
    pub fn finder(&self) -> impl FnMut(&[u8]) -> Option<&'a [u8]> {
        let mut rest = self.clone();
        move |name| {
            let is_named = |field: &Field| field.0 == name;
            let found = rest.find(is_named).or_else(|| {
                rest = self.clone();
                rest.find(is_named)
            });
            found.map(|(_, value)| value)
        }
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Field<'a>;

    #[inline]
    fn next(&mut self) -> Option<Field<'a>> {
        self.packed
            .next()
            .map(|(name, value)| (self.names.get(name), value))
    }

    #[inline]
    fn count(self) -> usize {
        self.packed.count()
    }
}
