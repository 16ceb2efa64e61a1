//! Some fields of a table's records, chosen by name once for any number of lookups.

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::entry::Entry;
use crate::record::{EXPIRES_AT_FIELD, Padded, RANGE_FIELD};
use crate::table::Table;

/// Up to this many fields are each searched for in a long record. For more, it is read once.
const FEW_COLUMNS: usize = 8;

#[derive(Clone, Copy)]
enum Column {
    /// A name's number.
    Stored(u32),
    Range,
    ExpiresAt,
    /// No record of the table has the name.
    Unknown,
}

/// Serves only entries of the table that made it.
pub struct Selection<'a> {
    columns: SmallVec<[Column; FEW_COLUMNS]>,
    /// The latest long record's values by name, where there are many columns.
    values: Option<HashMap<u32, &'a [u8]>>,
}

impl Table {
    /// `range` and `expires-at` work as names.
    #[inline]
    pub fn select(&self, names: &[impl AsRef<[u8]>]) -> Selection<'_> {
        let mut columns = SmallVec::new();
        for name in names.iter().map(AsRef::as_ref) {
            columns.push(match self.records.names.find(name) {
                Some(id) => Column::Stored(id),
                None if name == RANGE_FIELD.as_bytes() => Column::Range,
                None if name == EXPIRES_AT_FIELD.as_bytes() => Column::ExpiresAt,
                None => Column::Unknown,
            });
        }
        Selection {
            columns,
            values: None,
        }
    }
}

impl<'a> Selection<'a> {
    pub fn len(&self) -> usize {
        self.columns.len()
    }

    pub fn is_empty(&self) -> bool {
        self.columns.is_empty()
    }

    /// Shows each chosen field's value, in the order chosen, or `None` if the entry lacks it.
    #[inline(always)]
    pub fn each(&mut self, entry: &Entry<'a>, mut show: impl FnMut(Option<&[u8]>)) {
        self.each_padded(entry, |value| show(value.map(Padded::get)));
    }

    #[inline(always)]
    pub(crate) fn each_padded(
        &mut self,
        entry: &Entry<'a>,
        mut show: impl FnMut(Option<Padded<'_>>),
    ) {
        let record = entry.fields.numbered.record;
        let values = (self.columns.len() > FEW_COLUMNS && !record.is_short()).then(|| {
            let values = self.values.get_or_insert_default();
            values.clear();
            values.extend(record.fields());
            &*values
        });
        for &column in &self.columns {
            let (range, mut time);
            show(match (column, values) {
                (Column::Stored(name), None) => record.value(name),
                (Column::Stored(name), Some(values)) => {
                    values.get(&name).copied().map(Padded::exact)
                }
                (Column::Range, _) => {
                    range = entry.range.text();
                    Some(Padded::exact(range.as_bytes()))
                }
                (Column::ExpiresAt, _) if let Some(expiry) = entry.expires_at => {
                    time = itoa::Buffer::new();
                    Some(Padded::exact(time.format(expiry).as_bytes()))
                }
                _ => None,
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::address::Address;
    use crate::limits::CLIENT;
    use crate::record::FIELDS_READ;
    use crate::table::Table;

    #[test]
    fn a_record_is_read_once_in_whatever_order_its_fields_are_asked_for() {
        let mut names: Vec<_> = (0..1024).map(|number| format!("f{number}")).collect();
        let fields: Vec<_> = names
            .iter()
            .map(|name| (name.as_bytes(), name.as_bytes()))
            .collect();
        let (mut table, address) = (Table::default(), Address::v4(1));
        table
            .set(address.into(), None, &fields, 0, &CLIENT)
            .unwrap();

        names.reverse();
        let (mut selection, mut values) = (table.select(&names), Vec::new());
        FIELDS_READ.set(0);
        selection.each(&table.get(address, 0).unwrap(), |value| {
            values.push(String::from_utf8(value.unwrap().to_vec()).unwrap());
        });
        assert_eq!((values, FIELDS_READ.get()), (names, 1024));
    }
}
