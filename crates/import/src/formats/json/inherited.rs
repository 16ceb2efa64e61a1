//! What the rows of a list take from the objects around it.

use anyhow::Result;
use bloomrange_iptable::{RecordId, WriteError};
use smallvec::SmallVec;

use super::document::List;
use crate::columns::{field_name, names_an_expiry, unreserved};
use crate::rows::{FieldId, Records, Rows};

struct Value {
    field: FieldId,
    /// The field's name in a row that has one of the same name: `regions.name`, for `name`.
    qualified: String,
    text: String,
}

#[derive(Default)]
pub struct Inherited {
    /// Outermost first.
    values: Vec<Value>,
    pub expires_at: Option<u64>,
    /// The key that the list sits under, or nothing.
    pub list: String,
}

impl Inherited {
    pub fn new(list: &List, rows: &mut Rows) -> Result<Self> {
        let mut inherited = Self {
            list: list.name.unwrap_or_default().to_owned(),
            ..Self::default()
        };
        let mut taken = foldhash::HashSet::default();
        // From the inside out, since the nearer of two values keeps the name.
        for parent in list.parents.iter().rev() {
            let prefix = field_name(parent.name.as_deref().unwrap_or("parent"));
            for (key, text) in parent.values.iter().rev() {
                let (name, text) = (field_name(key), text.trim());
                if names_an_expiry(&name) {
                    let expiry = rows
                        .read_expiry(text.as_bytes())
                        .map_err(anyhow::Error::msg)?;
                    inherited.expires_at = inherited.expires_at.or(expiry);
                    continue;
                }
                let mut name = unreserved(&name).into_owned();
                while !taken.insert(name.clone()) {
                    name = format!("{prefix}.{name}");
                }
                inherited.values.push(Value {
                    field: rows.records.field(&name),
                    qualified: format!("{prefix}.{name}"),
                    text: text.to_owned(),
                });
            }
        }
        inherited.values.reverse();
        Ok(inherited)
    }

    /// The record of these values and then a row's own.
    #[inline]
    pub fn record<'a>(
        &'a self,
        own: impl Iterator<Item = (FieldId, &'a [u8])> + Clone,
        records: &mut Records,
    ) -> Result<RecordId, WriteError> {
        if self.values.is_empty() {
            return records.record(own);
        }
        let inherited = self.values.iter().map(|value| {
            let field = match own.clone().any(|(field, _)| field == value.field) {
                true => records.field(&value.qualified),
                false => value.field,
            };
            (field, value.text.as_bytes())
        });
        let inherited: SmallVec<[_; 8]> = inherited.collect();
        records.record(inherited.into_iter().chain(own))
    }
}
