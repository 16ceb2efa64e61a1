//! The first lines of a file, and the separator that they show.

use crate::columns::{Columns, field_name};
use crate::text::notation::{is_large_number, is_number, is_written_out, number};
use crate::text::{Cells, Line, Row, SPACES, Splitter, is_comment};

/// How far down a header may stand, under titles and export details.
const HEADER_LINES: usize = 50;

const SAMPLE_ROWS: usize = 1000;

pub struct Sample {
    pub separator: u8,
    pub has_comments: bool,
    /// The lines that are neither blank nor comments.
    pub rows: Vec<Cells>,
    pub line_numbers: Vec<u64>,
    /// The number of rows that a comment above them gives.
    pub stated_rows: Option<u64>,
    /// The positions of the rows that hold an address or a number.
    data: Vec<usize>,
}

impl Sample {
    pub fn take(head: &[Line]) -> Self {
        let mut best = Self::split(head, b'\t');
        for separator in [b',', b';', b'|'] {
            let other = Self::split(head, separator);
            if other.score() > best.score() {
                best = other;
            }
        }
        // Spaces also part words and pad cells, so they must do clearly better.
        let spaces = Self::split(head, SPACES);
        let leading = spaces.rows.iter().filter(|row| starts_with_address(row));
        let (by_spaces, (by_best, parts_cells)) = (2 * leading.count(), best.score());
        let only_by_spaces =
            by_best == 0 && spaces.data().any(|row| row.iter().any(is_written_out));
        if only_by_spaces || by_spaces > by_best * if parts_cells { 2 } else { 1 } {
            spaces
        } else {
            best
        }
    }

    /// The rows that hold an address or a number.
    pub fn data(&self) -> impl Iterator<Item = &Cells> + Clone {
        self.data.iter().map(|&index| &self.rows[index])
    }

    /// The first rows, each with its line.
    pub fn possible_headers(&self) -> impl Iterator<Item = (&Cells, u64)> {
        let lines = self.line_numbers.iter().copied();
        self.rows.iter().zip(lines).take(HEADER_LINES)
    }

    /// Whether these are rows of ranges, and not prose that mentions an address.
    pub fn is_mostly_ranges(&self) -> bool {
        let in_a_cell = |row: &Cells| self.separator != SPACES && row.iter().any(is_written_out);
        let ranges = self
            .data()
            .filter(|row| starts_with_address(row) || in_a_cell(row));
        2 * ranges.count() >= self.rows.len().max(1)
    }

    /// Whether the only line has names, and one of them is that of a range.
    pub fn is_header_alone(&self) -> bool {
        let ([line], []) = (&self.rows[..], &self.data[..]) else {
            return false;
        };
        // Without rows nothing shows the separator, so any will do.
        let cells = line
            .iter()
            .flat_map(|cell| cell.split(|byte| b",;|".contains(byte)));
        let names = cells.map(|cell| String::from_utf8_lossy(cell).replace('"', ""));
        Columns::given(&names.collect::<Vec<_>>()).is_ok()
    }

    fn split(head: &[Line], separator: u8) -> Self {
        let mut sample = Self {
            separator,
            has_comments: false,
            rows: Vec::new(),
            line_numbers: Vec::new(),
            stated_rows: None,
            data: Vec::new(),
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
            let may_be_cut = !line.ended && sample.data.len() > 1;
            if is_comment(line.text) && !starts_unnamed_column(&cells, separator) {
                sample.has_comments = true;
                if sample.data.is_empty() {
                    sample.stated_rows = sample.stated_rows.or_else(|| stated_entries(line.text));
                }
            } else if cells.filled_len() > 0 && !may_be_cut {
                if holds_address(&cells) {
                    sample.data.push(sample.rows.len());
                }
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
    fn score(&self) -> (usize, bool) {
        let weights = self
            .data()
            .map(|row| 1 + usize::from(starts_with_address(row)));
        (weights.sum(), self.data().any(|row| row.len() > 1))
    }
}

/// The count in FireHOL's `# Entries : 3939 subnets, 611184833 unique IPs`. A file that counts only
/// unique addresses has one a line.
fn stated_entries(comment: &[u8]) -> Option<u64> {
    let (label, value) = str::from_utf8(comment).ok()?.split_once(':')?;
    let (count, unit) = value.trim().split_once(' ')?;
    let is_count = label.trim_matches(['#', ' ']) == "Entries"
        && (unit.starts_with("subnets") || unit.starts_with("unique IPs"));
    number(count.as_bytes()).filter(|_| is_count)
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

fn holds_address(row: &Cells) -> bool {
    row.iter().any(is_written_out) || row.iter().any(is_number)
}

/// A row read as a header.
pub fn names(header: &Cells) -> Vec<String> {
    let cells = header.iter().take(header.filled_len());
    cells
        .map(|cell| field_name(&String::from_utf8_lossy(cell)))
        .collect()
}
