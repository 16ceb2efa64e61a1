//! Signs that a file is cut short. Plain text has no checksum, so only its rows can show it.

use bloomrange_iptable::{Family, Range};

use super::layout::{CellCount, Layout};
use super::sample::Sample;
use crate::columns::Bounds;
use crate::rows::Rows;
use crate::text::notation::{Span, is_whole_range, is_written_out, lacks_a_digit};
use crate::text::{Cells, Row, SPACES};

/// A file of fewer rows than this is an excerpt made on purpose, and no broken download.
const MOST_ROWS_OF_AN_EXCERPT: u64 = 1000;

pub struct Completeness {
    layout: Option<&'static Layout>,
    separator: u8,
    /// The rows so far, bad and skipped ones too.
    pub rows_seen: u64,
    /// The fewest cells in a row so far.
    narrowest: usize,
    /// How many rows the file says that it has.
    stated_rows: Option<u64>,
    /// The farthest row, while the rows cover every address from zero on, as vendors' databases do.
    covered_through: Option<Range>,
}

impl Completeness {
    pub fn new(layout: Option<&'static Layout>, sample: &Sample) -> Self {
        Self {
            layout,
            separator: sample.separator,
            rows_seen: 0,
            narrowest: usize::MAX,
            stated_rows: sample.stated_rows,
            covered_through: None,
        }
    }

    #[inline]
    pub fn observe(&mut self, row: &Cells, span: Option<Span>) {
        if let Some(span) = span.filter(|_| self.rows_seen == 0 || self.covered_through.is_some()) {
            let range = span.alone();
            self.covered_through = match self.covered_through {
                Some(last) if last.family() != range.family() => Some(range),
                Some(last) if range.last_bits() <= last.last_bits() => Some(last),
                Some(last) => (range.first_bits() <= last.last_bits() + 1).then_some(range),
                // Vendors open with a row for 0.0.0.0/8, or more, which no one has been given.
                None => {
                    (range.first_bits() == 0 && range.last_bits() >= 0xff_ffff).then_some(range)
                }
            };
        }
        self.rows_seen += 1;
        self.narrowest = self.narrowest.min(row.len());
    }

    /// Takes note of a line that states the number of rows, and returns whether it is one.
    pub fn observe_count(&mut self, line: &Cells) -> bool {
        let stated = self.layout.and_then(|layout| layout.stated_rows(line));
        self.stated_rows = stated.or(self.stated_rows);
        stated.is_some()
    }

    /// Whether a last line without a line end is less than the rows before it.
    pub fn is_cut(&self, row: &Cells, bounds: Bounds) -> bool {
        let (is_row, last) = (bounds.fits(row), row.cell(row.len() - 1));
        // A CIDR may stand among rows of start and end.
        let is_cidr = is_whole_range(row.cell(0)) && is_written_out(row.cell(0));
        let stops_in_range = !is_row
            && !is_cidr
            && row.len() <= bounds.first_column().max(bounds.columns()[1]) + 1
            && (row.len() < self.narrowest || !is_written_out(last))
            && last
                .iter()
                .all(|byte| byte.is_ascii_hexdigit() || b".:/-".contains(byte));
        if self.rows_seen > 0 && (stops_in_range || lacks_a_digit(last)) {
            return true;
        }
        self.rows_seen > 1
            && is_row
            && match self.layout {
                Some(layout) if layout.cells == CellCount::Any || layout.fields.is_empty() => false,
                Some(layout) => {
                    let spare = row.len().saturating_sub(layout.width());
                    !layout.admits(row, self.separator, spare) && row.filled_len() <= layout.width()
                }
                None => row.len() < self.narrowest && self.separator != SPACES,
            }
    }

    /// Reports a file that has ended too soon.
    pub fn finish(&self, rows: &mut Rows) {
        let stop = self
            .covered_through
            .filter(|&last| !ends_the_internet(last));
        if let Some(stated) = self.stated_rows {
            rows.expect_rows(stated, self.rows_seen);
        } else if stop.is_some() && self.layout.is_some_and(|layout| layout.row_count.is_some()) {
            rows.cut_short("the line that counts its rows is missing");
        } else if let Some(last) = stop.filter(|_| self.rows_seen > MOST_ROWS_OF_AN_EXCERPT) {
            let last = last.last();
            rows.cut_short(format!(
                "its rows cover every address up to {last}, and stop there"
            ));
        }
    }
}

/// Whether the range reaches the last addresses that have been given out.
fn ends_the_internet(range: Range) -> bool {
    match range.family() {
        Family::V4 => range.last_bits() >= 0xdfff_ffff,
        Family::V6 => range.last_bits() >> 112 >= 0x2c0f,
    }
}
