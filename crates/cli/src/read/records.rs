//! Records from rows' values, narrowed to `--fields`.

use anyhow::{Result, bail};
use bloomrange_iptable::{Builder, RecordId, WriteError};
use indexmap::IndexSet;
use smallvec::SmallVec;

use super::columns::field_name;
use crate::show::{listed, quoted};

pub type Distinct = IndexSet<Box<[u8]>, foldhash::fast::RandomState>;

/// The position of `bytes` in the set, allocating only if they are new.
#[inline]
pub fn intern(set: &mut Distinct, bytes: &[u8]) -> usize {
    set.get_index_of(bytes)
        .unwrap_or_else(|| set.insert_full(bytes.into()).0)
}

/// A field's name, looked up once for all its rows.
#[derive(Clone, Copy)]
pub struct Field {
    name: usize,
    /// Its place in `--fields`, if it is there.
    place: Option<usize>,
}

pub struct Records {
    pub(super) builder: Builder,
    wanted: Option<Vec<String>>,
    names: Distinct,
}

impl Records {
    pub fn new(wanted: Option<Vec<String>>) -> Self {
        Self {
            builder: Builder::new(),
            wanted,
            names: Distinct::default(),
        }
    }

    pub fn field(&mut self, name: impl AsRef<[u8]>) -> Field {
        let name = name.as_ref();
        let place = self.wanted.as_ref().and_then(|wanted| {
            let name = as_typed(name);
            wanted.iter().position(|wanted| *wanted == name)
        });
        let name = intern(&mut self.names, name);
        Field { name, place }
    }

    /// The record of the values that are not empty.
    #[inline]
    pub fn record<'a>(
        &mut self,
        values: impl Iterator<Item = (Field, &'a [u8])>,
    ) -> Result<RecordId, WriteError> {
        self.exact_record(values.filter(|(_, value)| !value.is_empty()))
    }

    #[inline]
    pub fn exact_record<'a>(
        &mut self,
        values: impl Iterator<Item = (Field, &'a [u8])>,
    ) -> Result<RecordId, WriteError> {
        let named = |(field, value): (Field, &'a [u8])| (&*self.names[field.name], value);
        let fields: SmallVec<[_; 16]> = if self.wanted.is_some() {
            let wanted = values.filter(|(field, _)| field.place.is_some());
            let mut wanted: SmallVec<[_; 16]> = wanted.collect();
            wanted.sort_unstable_by_key(|(field, _)| field.place);
            wanted.into_iter().map(named).collect()
        } else {
            values.map(named).collect()
        };
        self.builder.record(&fields)
    }

    /// Fails if `--fields` names one that no file has.
    pub fn check_wanted(&self) -> Result<()> {
        let found: Vec<_> = self.names.iter().map(|name| as_typed(name)).collect();
        match self
            .wanted
            .iter()
            .flatten()
            .find(|name| !found.contains(name))
        {
            Some(missing) => bail!(
                "--fields names {}, which the input lacks; it has: {}",
                quoted(missing),
                listed(&self.names)
            ),
            None => Ok(()),
        }
    }
}

fn as_typed(name: &[u8]) -> String {
    field_name(&String::from_utf8_lossy(name))
}
