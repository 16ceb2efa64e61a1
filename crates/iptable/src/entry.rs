//! A stored range as callers see it.

use crate::pool::Pool;
use crate::range::Range;
use crate::record::{Field, Numbered, Record};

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

/// A record's own fields, in the order given.
#[derive(Clone)]
pub struct Fields<'a> {
    names: &'a Pool,
    pub(crate) numbered: Numbered<'a>,
}

impl<'a> Fields<'a> {
    #[inline(always)]
    pub(crate) fn new(names: &'a Pool, record: Record<'a>) -> Self {
        Self {
            names,
            numbered: record.fields(),
        }
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Field<'a>;

    #[inline]
    fn next(&mut self) -> Option<Field<'a>> {
        let (name, value) = self.numbered.next()?;
        Some((self.names.get(name), value))
    }

    #[inline]
    fn count(self) -> usize {
        self.numbered.count()
    }
}
