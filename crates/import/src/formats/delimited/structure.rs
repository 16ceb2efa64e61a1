//! How a file's columns are named and used.

use super::layout::Layout;
use super::sample::Sample;
use crate::columns::{Bounds, Columns, numbered};
use crate::text::notation::is_address;
use crate::text::{Cells, Row};

/// Where a file's column names come from.
pub enum Naming {
    Header {
        line: u64,
        names: Vec<String>,
    },
    Layout(&'static Layout),
    /// From `--columns`.
    Given,
    Numbered,
}

pub struct Structure {
    pub naming: Naming,
    pub columns: Columns,
}

impl Structure {
    pub fn of_layout(layout: &'static Layout) -> Self {
        let mut fields = vec![None; layout.width()];
        for (column, (name, _)) in layout.columns() {
            fields[column] = (!name.is_empty()).then(|| name.to_string());
        }
        Self {
            naming: Naming::Layout(layout),
            columns: Columns {
                bounds: layout.bounds,
                expiry: None,
                fields,
                first_stands_alone: false,
            },
        }
    }

    pub fn numbered(sample: &Sample, bounds: Bounds) -> Self {
        let width = sample.data().map(Cells::filled_len).max().unwrap_or(0);
        let names: Vec<_> = (0..width).map(numbered).collect();
        Self {
            naming: Naming::Numbered,
            columns: around_guessed(bounds, &names, &sample.rows),
        }
    }

    pub fn layout(&self) -> Option<&'static Layout> {
        match self.naming {
            Naming::Layout(layout) => Some(layout),
            _ => None,
        }
    }

    pub fn describe(&self) -> &'static str {
        match self.naming {
            Naming::Header { .. } => "columns named by the header",
            Naming::Layout(layout) => layout.title,
            Naming::Given => "columns named by --columns",
            Naming::Numbered => "unnamed columns",
        }
    }
}

/// The columns around bounds that were found by their values. A neighbour that spells the bounds
/// again is no field.
pub fn around_guessed(bounds: Bounds, names: &[String], rows: &[Cells]) -> Columns {
    let mut columns = Columns::named(bounds, names, rows);
    for (column, field) in columns.fields.iter_mut().enumerate().take(4) {
        let has_addresses = rows.iter().any(|row| is_address(row.cell(column)));
        field.take_if(|_| has_addresses && bounds.is_repeated_in(column, rows));
    }
    columns
}
