//! Which fields to print, and which table gives each.

use std::borrow::Cow;

use anyhow::{Result, ensure};
use bloomrange_import::show::quoted;
use bloomrange_iptable::{EXPIRES_AT_FIELD, RANGE_FIELD};

use super::tables::{BulkLines, Table, Tables};
use crate::table::unknown_field;

pub struct Column {
    pub name: Vec<u8>,
    /// Tables, each with the place of a value in its answers. The first that has a value gives it.
    sources: Vec<(usize, usize)>,
}

impl Column {
    #[inline]
    pub fn value<'a>(&self, answers: &[BulkLines<'a>]) -> Cow<'a, [u8]> {
        let mut values = self
            .sources
            .iter()
            .map(|&(table, place)| answers[table].value(place));
        values.find(|value| !value.is_empty()).unwrap_or_default()
    }
}

/// The named fields or else all, which the tables are then asked for.
pub fn choose(tables: &mut Tables, names: Option<&[String]>) -> Result<Vec<Column>> {
    let columns = match names {
        Some(names) => names
            .iter()
            .map(|name| named(tables, name))
            .collect::<Result<_>>()?,
        None => all(&mut tables.tables),
    };
    for table in &mut tables.tables {
        ensure!(
            !table.asked.is_empty() || tables.allow_missing,
            "{} has none of the fields that --fields names",
            quoted(&table.key)
        );
        if table.asked.is_empty() {
            table.ask(RANGE_FIELD.as_bytes());
        }
    }
    Ok(columns)
}

/// The field of a table that a name stands for, if any.
type Reading<'f, 'a> = &'f dyn Fn(&Table) -> Option<&'a [u8]>;

/// `field` is taken from every table that has it, and `KEY.field` from that one.
fn named<'a>(
    Tables {
        tables,
        allow_missing,
    }: &mut Tables,
    name: &'a str,
) -> Result<Column> {
    let bytes = name.as_bytes();
    let has = |table: &Table, field: &[u8]| {
        table.has(field)
            || [RANGE_FIELD, EXPIRES_AT_FIELD]
                .map(str::as_bytes)
                .contains(&field)
    };
    let unqualified = |table: &Table| bytes.strip_prefix(&table.key[..])?.strip_prefix(b".");
    let readings: [Reading<'_, 'a>; 4] = [
        &|table| has(table, bytes).then_some(bytes),
        &|table| unqualified(table).filter(|field| has(table, field)),
        // A table that is empty now may have the field later.
        &|table| unqualified(table).filter(|_| *allow_missing),
        &|_| allow_missing.then_some(bytes),
    ];
    for reading in readings {
        let ask = |(index, table): (usize, &mut Table)| Some((index, table.ask(reading(table)?)));
        let sources: Vec<_> = tables.iter_mut().enumerate().filter_map(ask).collect();
        if !sources.is_empty() {
            let name = bytes.to_vec();
            return Ok(Column { name, sources });
        }
    }
    let known: Vec<_> = tables.iter().flat_map(|table| &table.fields).collect();
    unknown_field(name, &known)
}

/// A table without fields gives its range. A name that two tables have gets the key before it.
fn all(tables: &mut [Table]) -> Vec<Column> {
    for table in tables.iter_mut() {
        table.asked = match table.fields.is_empty() {
            true => vec![RANGE_FIELD.into()],
            false => table.fields.clone(),
        };
    }
    let mut columns = Vec::new();
    for (index, table) in tables.iter().enumerate() {
        for (place, field) in table.asked.iter().enumerate() {
            let name = match tables.iter().filter(|it| it.asked.contains(field)).count() {
                1 => field.clone(),
                _ => [&table.key[..], b".", field].concat(),
            };
            let sources = vec![(index, place)];
            columns.push(Column { name, sources });
        }
    }
    columns
}
