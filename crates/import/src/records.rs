//! Records from rows' values, narrowed to `--fields`.

use anyhow::{Context, Result, bail};
use bloomrange_iptable::{Builder, Range, RecordId, WriteError};
use indexmap::IndexSet;
use smallvec::SmallVec;

use super::columns::field_name;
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
    extra: Vec<(String, String)>,
}

impl Records {
    pub fn new(options: &Options) -> Result<Self> {
        let mut records = Self {
            builder: Builder::new(),
            wanted: options.fields.clone(),
            names: Distinct::default(),
            extra: options.extra_fields.clone(),
        };
        // What every row gets is checked once, and not blamed on each row.
        records.exact_record(std::iter::empty()).context("--set")?;
        let anywhere = Range::v6(0, 0)?;
        let mut trial = Builder::new();
        let empty = trial.record(&[])?;
        trial
            .add(anywhere, empty, options.default_expiry)
            .context("--ttl")?;
        Ok(records)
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
        let mut fields: SmallVec<[_; 16]> = if self.wanted.is_some() {
            let wanted = values.filter(|(field, _)| field.place.is_some());
            let mut wanted: SmallVec<[_; 16]> = wanted.collect();
            wanted.sort_unstable_by_key(|(field, _)| field.place);
            wanted.into_iter().map(named).collect()
        } else {
            values.map(named).collect()
        };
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
