//! Records from rows' values, narrowed to `--fields`.

use anyhow::{Context, Result, bail};
use bloomrange_iptable::{Builder, RecordId, WriteError};
use indexmap::IndexSet;
use smallvec::SmallVec;

use crate::columns::field_name;
use crate::options::Options;
use crate::show::{listed, quoted};

pub type Distinct = IndexSet<Box<[u8]>, foldhash::fast::RandomState>;

/// The position of `bytes` in the set, allocating only if they are new.
#[inline]
pub fn intern(set: &mut Distinct, bytes: &[u8]) -> usize {
    set.get_index_of(bytes)
        .unwrap_or_else(|| set.insert_full(bytes.into()).0)
}

/// A field's name, looked up once for all its rows.
#[derive(Clone, Copy, PartialEq)]
pub struct FieldId {
    name: usize,
    /// Its place in `--fields`, if it is there.
    place: Option<usize>,
}

pub struct Records {
    pub(super) builder: Builder,
    wanted: Option<Vec<String>>,
    names: Distinct,
    extra: Vec<(String, String)>,
    /// The record of a row without values.
    bare: RecordId,
    /// The records of one field of two letters, which are all that a file of countries has.
    countries: foldhash::HashMap<(usize, [u8; 2]), RecordId>,
}

impl Records {
    pub fn new(options: &Options) -> Result<Self> {
        let (mut builder, extra) = (Builder::new(), options.extra_fields.clone());
        let fields = extra
            .iter()
            .map(|(name, value)| (name.as_bytes(), value.as_bytes()));
        Ok(Self {
            bare: builder
                .record(&fields.collect::<Vec<_>>())
                .context("--set")?,
            builder,
            countries: Default::default(),
            wanted: options.fields.clone(),
            names: Distinct::default(),
            extra,
        })
    }

    pub fn field(&mut self, name: impl AsRef<[u8]>) -> FieldId {
        let name = name.as_ref();
        let place = self.wanted.as_ref().and_then(|wanted| {
            let name = as_typed(name);
            wanted.iter().position(|wanted| *wanted == name)
        });
        let name = intern(&mut self.names, name);
        FieldId { name, place }
    }

    /// Whether records keep the field.
    pub fn keeps(&self, field: FieldId) -> bool {
        self.wanted.is_none() || field.place.is_some()
    }

    /// [`Self::record`] of a single value, and faster.
    #[inline]
    pub fn single(&mut self, field: FieldId, value: &[u8]) -> Result<RecordId, WriteError> {
        let key = value.try_into().ok().map(|code| (field.name, code));
        if let Some(&known) = key.and_then(|key| self.countries.get(&key)) {
            return Ok(known);
        }
        let record = self.record([(field, value)].into_iter())?;
        self.countries.extend(key.map(|key| (key, record)));
        Ok(record)
    }

    /// The record of the values that are not empty.
    #[inline]
    pub fn record<'a>(
        &mut self,
        values: impl Iterator<Item = (FieldId, &'a [u8])>,
    ) -> Result<RecordId, WriteError> {
        self.exact_record(values.filter(|(_, value)| !value.is_empty()))
    }

    /// The same, with empty values too.
    #[inline]
    pub fn exact_record<'a>(
        &mut self,
        values: impl Iterator<Item = (FieldId, &'a [u8])>,
    ) -> Result<RecordId, WriteError> {
        let named = |(field, value): (FieldId, &'a [u8])| (&*self.names[field.name], value);
        let mut fields = SmallVec::<[_; 16]>::new();
        if self.wanted.is_some() {
            let wanted = values.filter(|(field, _)| field.place.is_some());
            let mut wanted: SmallVec<[_; 16]> = wanted.collect();
            wanted.sort_unstable_by_key(|(field, _)| field.place);
            fields.extend(wanted.into_iter().map(named));
        } else {
            // Faster than `extend`, since chained iterators then run as plain loops.
            values.for_each(|value| fields.push(named(value)));
        }
        if fields.is_empty() {
            return Ok(self.bare);
        }
        for (name, value) in &self.extra {
            fields.retain(|(own, _)| *own != name.as_bytes());
            fields.push((name.as_bytes(), value.as_bytes()));
        }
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
