//! The first lines of a file, and the separator that they show.

use super::cells::{Cells, SPACES, Splitter, is_comment};
use crate::bounds::{Row, is_number, is_written_out};
use crate::input::Line;

const SAMPLE_ROWS: usize = 1000;

pub struct Sample {
    pub separator: u8,
    pub has_comments: bool,
    /// The lines that are neither blank nor comments.
    pub rows: Vec<Cells>,
    pub line_numbers: Vec<u64>,
}

impl Sample {
    pub fn take(head: &[Line]) -> Self {
        let mut best = Self::split(head, b'\t');
        for separator in [b',', b';', b'|'] {
            let other = Self::split(head, separator);
            if other.merit() > best.merit() {
                best = other;
            }
        }
        // Spaces also part words and pad cells, so they must do clearly better.
        let spaces = Self::split(head, SPACES);
        let leading = spaces.rows.iter().filter(|row| starts_with_address(row));
        let (by_spaces, (by_best, parts_cells)) = (2 * leading.count(), best.merit());
        if by_spaces > by_best * if parts_cells { 2 } else { 1 } {
            spaces
        } else {
            best
        }
    }

    /// The rows that hold an address.
    pub fn data(&self) -> impl Iterator<Item = &Cells> {
        self.rows.iter().filter(|row| holds_address(row))
    }

    fn split(head: &[Line], separator: u8) -> Self {
        let mut sample = Self {
            separator,
            has_comments: false,
            rows: Vec::new(),
            line_numbers: Vec::new(),
        };
        let mut splitter = Splitter::new(separator);
        for line in head {
            let mut cells = Cells::default();
            splitter.split(line.text, &mut cells);
            if cells.open {
                // A later line closes the quote. The cells so far serve a sample.
                splitter.unquote(b"\"", &mut cells);
            }
            // A last line that may be cut is left out, where others can speak for the file.
            let doubtful = !line.ended && sample.data().nth(1).is_some();
            if is_comment(line.text) && !starts_unnamed_column(&cells, separator) {
                sample.has_comments = true;
            } else if cells.filled_len() > 0 && !doubtful {
                sample.rows.push(cells);
                sample.line_numbers.push(line.number);
            }
            if sample.rows.len() == SAMPLE_ROWS {
                break;
            }
        }
        sample
    }

    /// How well the separator frees addresses, and whether it parts any of them from other cells.
    fn merit(&self) -> (usize, bool) {
        let weights = self
            .data()
            .map(|row| 1 + usize::from(starts_with_address(row)));
        (weights.sum(), self.data().any(|row| row.len() > 1))
    }
}

/// `;1.2.3.4` and `#,address` look like comments, and are a row and a header.
fn starts_unnamed_column(row: &Cells, separator: u8) -> bool {
    let after_first = !row.cell(1).is_empty();
    match row.cell(0) {
        b"" => row.len() > 2 && holds_address(row),
        b"#" => after_first && separator != SPACES && !holds_address(row),
        _ => false,
    }
}

pub fn starts_with_address(row: &Cells) -> bool {
    let first = row.cell(0);
    is_written_out(first)
        || (is_number(first) && (is_number(row.cell(1)) || is_large_number(first)))
}

/// At least 1.0.0.0. A smaller number alone is likelier a count or an id.
pub fn is_large_number(cell: &[u8]) -> bool {
    is_number(cell) && (cell.len(), cell) >= (8, b"16777216")
}

pub fn is_address(cell: &[u8]) -> bool {
    is_written_out(cell) || is_large_number(cell)
}

pub fn is_small_number(cell: &[u8]) -> bool {
    is_number(cell) && !is_large_number(cell)
}

fn holds_address(row: &Cells) -> bool {
    row.iter().any(is_written_out) || row.iter().any(is_number)
}
