//! A vendor's order of columns, and whether a row fits it.

use super::sample::Sample;
use crate::columns::Bounds;
use crate::text::notation::is_number;
use crate::text::{Cells, Row, SPACES};

pub struct Layout {
    /// What `--format` calls it. Editions of one format share a name.
    pub name: &'static str,
    pub title: &'static str,
    pub bounds: Bounds,
    /// The columns other than the bounds, in order. One without a name is no field.
    pub fields: &'static [(&'static str, CellType)],
    /// What else must hold of a file. A layout with evidence beats one without.
    pub evidence: Option<fn(&Sample) -> bool>,
    /// Rows to leave out: those with this value in this column, and why.
    pub skips: &'static [(usize, &'static str, &'static str)],
    /// A value that stands for an empty cell.
    pub unknown: Option<&'static str>,
    /// With this separator, quotes are ordinary characters.
    pub unquoted: Option<u8>,
    pub cells: CellCount,
    /// Finds the number of rows that the file says it has, in a line that is not a row.
    pub row_count: Option<fn(&Cells) -> Option<u64>>,
}

/// How many cells a row has.
#[derive(Clone, Copy, PartialEq)]
pub enum CellCount {
    /// Every row has every column.
    Exact,
    /// Columns may be missing or extra, and `#` starts a comment anywhere.
    Any,
    /// Between spaces, the last column is the rest of the line.
    RestOfLine,
}

/// What a column's cells look like. It serves only to recognise a layout.
#[derive(Clone, Copy)]
pub enum CellType {
    Any,
    /// Anything but a number.
    Name,
    Chinese,
    Integer,
    /// A spreadsheet may have respelt the point or the sign.
    Degrees,
    WithDigit,
    /// Anything with a digit but a fraction.
    Postcode,
    Country,
    /// `US-NJ`
    Region,
    StartsWith(&'static str),
    OneOf(&'static [&'static str]),
}

impl CellType {
    pub fn admits(self, cell: &[u8]) -> bool {
        use CellType::*;
        match self {
            Any => true,
            Name => !is_number(cell),
            Chinese => !cell.is_ascii() && cell.iter().any(|byte| (0xe4..=0xe9).contains(byte)),
            Integer => is_number(cell),
            Degrees => {
                let is_word = |byte: &u8| byte.is_ascii_alphabetic() && !b"eE".contains(byte);
                WithDigit.admits(cell) && !cell.iter().any(is_word)
            }
            Postcode => WithDigit.admits(cell) && !cell.iter().any(|byte| b".,".contains(byte)),
            WithDigit => cell.iter().any(u8::is_ascii_digit),
            Country => matches!(cell, b"??" | [b'A'..=b'Z' | b'a'..=b'z', b'0'..=b'z']),
            Region => matches!(cell, [_, _, b'-', _, ..]),
            StartsWith(start) => cell.starts_with(start.as_bytes()),
            OneOf(values) => values.iter().any(|value| value.as_bytes() == cell),
        }
    }
}

impl Layout {
    /// Each field with the position of its column.
    pub fn columns(&self) -> impl Iterator<Item = (usize, &(&'static str, CellType))> {
        let free = (0..).filter(|column| !self.bounds.columns().contains(column));
        free.zip(self.fields)
    }

    pub fn width(&self) -> usize {
        let last = self.columns().map(|(column, _)| column).last();
        1 + last.unwrap_or(self.bounds.columns()[1])
    }

    /// Why the row is left out, if it is.
    #[inline]
    pub fn skips(&self, row: &Cells) -> Option<&'static str> {
        let mut skips = self.skips.iter();
        let skip = skips.find(|(column, value, _)| row.cell(*column) == value.as_bytes());
        skip.map(|&(.., reason)| reason)
    }

    pub fn stated_rows(&self, line: &Cells) -> Option<u64> {
        self.row_count?(line)
    }

    #[inline]
    pub fn is_unknown(&self, cell: &[u8]) -> bool {
        self.unknown.is_some_and(|mark| mark.as_bytes() == cell)
    }

    /// Whether a row has this layout's columns, each of its type, and then `spare` empty cells.
    pub fn admits(&self, row: &Cells, separator: u8, spare: usize) -> bool {
        let has_its_width = match self.cells {
            CellCount::Any => true,
            CellCount::RestOfLine if separator == SPACES => row.len() + 1 >= self.width(),
            // No field can be misplaced in a layout that has none.
            _ if self.fields.is_empty() => row.filled_len() == self.width(),
            _ => row.len() == self.width() + spare && row.filled_len() <= self.width(),
        };
        let admitted = |(column, &(_, kind)): (usize, &(&str, CellType))| {
            let mut cell = row.cell(column);
            if let (CellCount::Any, Some(mark)) = (self.cells, memchr::memchr(b'#', cell)) {
                cell = cell[..mark].trim_ascii();
            }
            cell.is_empty() || self.is_unknown(cell) || kind.admits(cell)
        };
        has_its_width && (self.skips(row).is_some() || self.columns().all(admitted))
    }
}
