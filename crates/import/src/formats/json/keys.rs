//! Which of an object's keys hold its range. Keys are read like the names in a header.

use anyhow::{Result, bail};

use super::object::{Object, Text};
use crate::columns::{Bounds, Columns, address_columns, field_name, names_a_bound, names_one_end};
use crate::rows::{FieldId, Records};
use crate::show::quoted;
use crate::text::Row;
use crate::text::notation::{is_whole_range, is_written_out};

/// What makes an object a row.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Search {
    /// A key such as `cidr` says where its range is.
    #[default]
    ByName,
    /// It holds an address, or sits under a key that is one. Documents mention addresses in
    /// passing too, so this search is for those where the first finds nothing.
    ByValue,
}

/// Whether the text is an object with a range under a key such as `cidr`.
pub fn names_its_range(json: &str) -> bool {
    parsed(json).is_some_and(has_named_range)
}

pub fn has_named_range(object: Object) -> bool {
    let has_lists = object
        .0
        .iter()
        .any(|(_, value)| value.get().starts_with('['));
    // Lists are left out, so that a whole document is not flattened to learn that it is one.
    object.flatten(false).is_ok_and(|(keys, values)| {
        // In `{"from": 1, "to": 50, "data": [...]}` the numbers are a page, and no range.
        let is_page = |column| has_lists && !is_written_out(values.cell(column));
        let columns = Columns::by_name(&names(&keys), &[&values]);
        columns.is_some_and(|found| !is_page(found.bounds.first_column()))
    })
}

/// Whether the text is an object with an address under any key, outside its lists.
pub fn holds_an_address(json: &str) -> bool {
    let flat = parsed(json).and_then(|object| object.flatten(false).ok());
    flat.is_some_and(|(_, values)| {
        values
            .iter()
            .any(|value| is_written_out(value.trim().as_bytes()))
    })
}

fn parsed(json: &str) -> Option<Object<'_>> {
    json.starts_with('{').then(|| Object::parse(json))?.ok()
}

fn names(keys: &[Text]) -> Vec<String> {
    keys.iter().map(|key| field_name(key)).collect()
}

/// How to read the objects that have one list of keys, as worked out from the first of them.
pub struct KeyMapping {
    pub columns: Columns,
    pub fields: Vec<(usize, FieldId)>,
    /// The possible bounds that were empty in that first object.
    unfilled: Vec<usize>,
    /// Those that spelt its range again, and so are no fields.
    repeats: Vec<usize>,
    /// Whether it had a CIDR or `first-last`, if another key could have completed the range.
    was_whole: Option<bool>,
}

impl KeyMapping {
    /// `range_at` is the position of the range, where that is known.
    pub fn new(
        keys: &[Text],
        values: &Vec<Text>,
        range_at: Option<usize>,
        search: Search,
        records: &mut Records,
    ) -> Result<Option<Self>> {
        let (names, row) = (names(keys), [values]);
        let at = |column| Some(Columns::named(Bounds::Range(column), &names, &row));
        let columns = match (range_at, Columns::by_name(&names, &row)) {
            (Some(column), _) => at(column),
            (None, None) if search == Search::ByValue => {
                match address_columns(&row, names.len())[..] {
                    [] => None,
                    [column] => at(column).filter(|_| !names_one_end(&names[column])),
                    [one, other, ..] => bail!(
                        "{} and {} both hold addresses; call the range's key ip, or call them \
                         start and end",
                        quoted(&*keys[one]),
                        quoted(&*keys[other])
                    ),
                }
            }
            (None, named) => named,
        };
        let Some(columns) = columns else {
            return Ok(None);
        };
        let bounds = columns.bounds;
        let bound_keys: Vec<_> = (0..names.len())
            .filter(|&at| names_a_bound(&names[at]))
            .collect();
        let keys_where = |test: &dyn Fn(usize) -> bool| {
            bound_keys.iter().copied().filter(|&at| test(at)).collect()
        };
        let named = columns.fields.iter().enumerate();
        Ok(Some(Self {
            fields: named
                .filter_map(|(at, name)| Some((at, records.field(name.as_ref()?))))
                .collect(),
            unfilled: keys_where(&|at| values[at].is_empty()),
            repeats: keys_where(&|at| {
                !bounds.columns().contains(&at) && bounds.is_repeated_in(at, &row)
            }),
            was_whole: (bound_keys.len() > 1)
                .then(|| is_whole_range(values.cell(bounds.first_column()))),
            columns,
        }))
    }

    /// One object cannot speak for all, so what it showed is checked in each.
    pub fn suits(&self, values: &Vec<Text>) -> bool {
        let bounds = self.columns.bounds;
        let is_whole = || is_whole_range(values.cell(bounds.first_column()));
        self.was_whole
            .is_none_or(|was_whole| was_whole == is_whole())
            && self.unfilled.iter().all(|&at| values[at].is_empty())
            && self
                .repeats
                .iter()
                .all(|&at| bounds.is_repeated_in(at, &[values]))
    }
}
