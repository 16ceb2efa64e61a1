//! A file's rows one by one, without its blank lines and comments.

use anyhow::Result;

use super::sample::starts_with_address;
use crate::columns::Bounds;
use crate::rows::Rows;
use crate::text::notation::is_written_out;
use crate::text::{Cells, Lines, Row, Splitter, is_comment};

/// A quoted cell of more lines than this is taken for a quote that was never closed.
const MAX_CELL_LINES: u64 = 100;

pub struct Scanner<'a> {
    lines: Lines<'a>,
    pub(super) splitter: Splitter,
    /// Where a row's range starts, which tells a row from a comment or the rest of a cell.
    pub range_column: usize,
    pub cells: Cells,
    /// The line on which the row starts.
    pub line: u64,
    /// Whether a line end follows the row.
    pub ended: bool,
    separator: u8,
}

impl<'a> Scanner<'a> {
    pub fn new(lines: Lines<'a>, separator: u8) -> Self {
        Self {
            lines,
            splitter: Splitter::new(separator),
            range_column: 0,
            cells: Cells::default(),
            line: 0,
            ended: true,
            separator,
        }
    }

    /// Passes the lines up to and with `last`, and counts those that say something.
    pub fn skip_through(&mut self, last: u64) -> Result<u64> {
        let mut passed = 0;
        while let Some(line) = self.lines.next_text()? {
            self.splitter.split(line.text, &mut self.cells);
            passed += u64::from(self.cells.filled_len() > 0 && !is_comment(line.text));
            if line.number >= last {
                break;
            }
        }
        self.cells.open = false;
        Ok(passed)
    }

    /// Moves to the next row, or returns false at the end of the file.
    #[inline]
    pub fn advance(&mut self, rows: &mut Rows) -> Result<bool> {
        rows.check_memory()?;
        while let Some(line) = self.lines.next_text()? {
            self.ended = line.ended;
            if self.cells.open {
                // A stray quote must not swallow the rows below it.
                let mut alone = Cells::default();
                Splitter::new(self.separator).split(line.text, &mut alone);
                let is_row = match self.range_column {
                    0 => starts_with_address(&alone),
                    column => is_written_out(alone.cell(column)),
                };
                if !is_row && line.number - self.line < MAX_CELL_LINES {
                    self.splitter.unquote(line.text, &mut self.cells);
                    if self.cells.open {
                        continue;
                    }
                    return Ok(true);
                }
                rows.bad_row(self.line, "a quote is never closed");
            }
            self.line = line.number;
            self.splitter.split(line.text, &mut self.cells);
            let (column, cells) = (self.range_column, &self.cells);
            let has_range = || column > 0 && Bounds::Range(column).fits(cells);
            if is_comment(line.text) && !has_range() {
                self.cells.open = false;
            } else if !self.cells.open && self.cells.filled_len() > 0 {
                return Ok(true);
            }
        }
        if std::mem::take(&mut self.cells.open) {
            match self.ended {
                true => rows.bad_row(self.line, "a quote is never closed"),
                false => rows.cut_short(format!("line {} stops inside quotes", self.line)),
            }
        }
        Ok(false)
    }
}
