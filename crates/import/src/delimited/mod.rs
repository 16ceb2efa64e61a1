//! Delimited text: lists, CSV and their kin.

mod cells;
mod doubts;
mod layouts;
mod plan;
mod sample;
mod scanner;

use anyhow::{Context, Result};

use super::bounds::{Bounds, Row, Span, is_whole_range, is_written_out};
use super::maxmind::csv::{Join, Part};
use super::records::Field;
use super::rows::Rows;
use super::{Columns, HEAD_BYTES, Options};
use crate::input::Lines;
use crate::show::{counted, quoted};
pub use cells::is_comment;
use cells::{Cells, SPACES};
use layouts::{LAYOUTS, Layout, Shape};
use plan::{Naming, Plan, names, resembles_data};
use sample::{Sample, is_small_number};
pub use scanner::Scanner;

/// What `--format` takes.
pub fn format_names() -> Vec<&'static str> {
    let mut names: Vec<_> = LAYOUTS.iter().map(|layout| layout.name).collect();
    names.dedup();
    names
}

pub fn read(mut lines: Lines, options: &Options, rows: &mut Rows, join: &mut Join) -> Result<()> {
    let sample = Sample::take(&lines.head(HEAD_BYTES).collect::<Vec<_>>());
    let name = lines.name.clone();
    let mut scanner = Scanner::new(lines, sample.separator);
    let chosen_by_user = options.format.is_some() || options.columns.is_some();
    let headers = sample.rows.iter().map(names).zip(&sample.line_numbers);
    for (header, &line) in headers.take(plan::HEADER_LINES) {
        if let Some(part) = Part::of(&header).filter(|_| !chosen_by_user) {
            scanner.skip_through(line)?;
            return join.read(part, &header, scanner, rows);
        }
    }
    join.flush(rows);
    if sample.rows.is_empty() {
        // Reading on brings out an error that stopped the sample.
        while scanner.advance(rows)? {
            rows.bad_row(scanner.line, "the first megabyte of the file has no rows");
        }
        return Ok(());
    }
    let plan = match Plan::choose(&sample, options) {
        Ok(plan) => plan,
        Err(error) => {
            // A wrong encoding or a cut is the better explanation.
            scanner.skip_through(sample.line_numbers.last().map_or(0, |last| last + 1))?;
            return Err(error).context(name);
        }
    };
    rows.layout(plan.describe());
    if matches!(plan.naming, Naming::Numbered) && plan.columns.fields.iter().any(Option::is_some) {
        rows.report.notes.push(format!(
            "{name} has no header and fits no one layout, so its fields are numbered; name them \
             with --format or --columns"
        ));
    }
    if plan.columns.fields.iter().all(Option::is_none) {
        rows.mark_as_list();
    }
    Reader::new(plan, sample.separator, rows).read(scanner, rows)
}

struct Reader {
    plan: Plan,
    layout: Option<&'static Layout>,
    separator: u8,
    /// The field of each column that has one.
    fields: Vec<(usize, Field)>,
    /// Fields by position, for the cells that the plan has no name for.
    numbered: Vec<Field>,
    rows_seen: u64,
    /// The fewest cells in a row so far.
    narrowest: usize,
    stated_rows: Option<u64>,
    /// The rows began at 0.0.0.0, and have yet to reach 255.255.255.255.
    midway: bool,
}

impl Reader {
    fn new(plan: Plan, separator: u8, rows: &mut Rows) -> Self {
        let named = plan.columns.fields.iter().enumerate();
        let fields = named
            .filter_map(|(column, name)| Some((column, rows.records.field(name.as_ref()?))))
            .collect();
        let layout = match plan.naming {
            Naming::Layout(layout) => Some(layout),
            _ => None,
        };
        Self {
            plan,
            layout,
            separator,
            fields,
            numbered: Vec::new(),
            rows_seen: 0,
            narrowest: usize::MAX,
            stated_rows: None,
            midway: false,
        }
    }

    fn read(mut self, mut scanner: Scanner, rows: &mut Rows) -> Result<()> {
        let width = self.plan.columns.fields.len();
        scanner.range_column = self.plan.columns.bounds.first_column();
        if let Some(layout) = self.layout {
            scanner.splitter.literal_quotes = layout.unquoted == Some(self.separator);
            scanner.splitter.comments_anywhere = layout.shape == Shape::Loose;
        }
        let shape = self.layout.map(|layout| layout.shape);
        let takes_rest = self.separator == SPACES
            && (shape == Some(Shape::RestOfLine) || matches!(self.plan.naming, Naming::Given));
        if let Naming::Header { line, .. } = self.plan.naming {
            for _ in 1..scanner.skip_through(line)? {
                rows.report.skip(TITLE);
            }
        }
        while scanner.advance(rows)? {
            if takes_rest {
                scanner.cells.join_from(width - 1);
            }
            let (row, line) = (&scanner.cells, scanner.line);
            if !scanner.ended && self.is_cut(row) {
                rows.cut_short(format!("line {line} stops partway"));
            } else if let Err(cause) = self.take(row, line, rows) {
                self.pass_over(row, line, &cause, rows);
            }
        }
        if let Some(stated) = self.stated_rows {
            rows.expect_rows(stated, self.rows_seen);
        } else if self.midway && self.layout.is_some_and(|layout| layout.row_count.is_some()) {
            rows.cut_short("the line that counts its rows is missing");
        }
        Ok(())
    }

    /// Whether a last line without a line end is less than the rows before it.
    fn is_cut(&self, row: &Cells) -> bool {
        let is_row = self.plan.columns.bounds.fits(|column| row.cell(column));
        if self.rows_seen > 0 && doubts::lacks_a_digit(row.cell(row.len() - 1)) {
            return true;
        }
        self.rows_seen > 1
            && match self.layout {
                Some(layout) if layout.shape == Shape::Loose => false,
                Some(layout) if layout.fields.is_empty() => false,
                Some(layout) => {
                    is_row && !layout.admits(row, self.separator) && {
                        row.filled_len() <= layout.width()
                    }
                }
                None => is_row && row.len() < self.narrowest && self.separator != SPACES,
            }
    }

    #[inline]
    fn take(&mut self, row: &Cells, line: u64, rows: &mut Rows) -> Result<(), String> {
        let layout = self.layout;
        if self.rows_seen == 0 && self.note_stated_rows(row) {
            return Ok(());
        }
        let mut bounds = self.plan.columns.bounds;
        if self.plan.columns.first_stands_alone {
            bounds = bounds.or_first_alone(row);
        }
        let mut span = bounds.read(|column| row.cell(column));
        if let Some(reason) = layout.and_then(|layout| layout.skips(row)) {
            // A row of totals has no range, and the stated number of rows leaves it out.
            self.rows_seen += u64::from(row.cell(bounds.first_column()) != b"*");
            // A gap's bounds still show whether the file's numbers are IPv6.
            let span = if bounds.first_column() == 0 {
                Some(span?)
            } else {
                None
            };
            rows.skip_row(span, reason);
            return Ok(());
        }
        // A CIDR among rows of start and end takes one cell, so the rest sit one to the left.
        let shifted =
            span.is_err() && bounds == Bounds::StartEnd(0, 1) && is_whole_range(row.cell(0));
        let unnamed = matches!(self.plan.naming, Naming::Layout(_) | Naming::Numbered);
        let shift = usize::from(shifted && unnamed && !is_written_out(row.cell(1)));
        if shift > 0 {
            bounds = Bounds::Range(0);
            span = bounds.read(|column| row.cell(column));
        }
        let span = span?;
        if unnamed && bounds == Bounds::Range(0) && is_small_number(row.cell(0)) {
            let number = quoted(row.cell(0));
            return Err(format!(
                "{number} is likelier a count than an address; write it with dots"
            ));
        }

        let named = self.names_apply(row, shift)?;
        let extra = match named {
            true if self.takes_extra_cells() => self.plan.columns.fields.len() - shift..row.len(),
            true => 0..0,
            false => 1..row.len(),
        };
        let extra = extra.start..extra.end.min(row.filled_len());
        while self.numbered.len() < extra.end + shift {
            let name = super::columns::numbered(self.numbered.len());
            self.numbered.push(rows.records.field(name));
        }
        let fields = if named { &self.fields[..] } else { &[] };
        let values = fields
            .iter()
            .map(|&(column, field)| (field, row.cell(column - shift)))
            .chain(extra.map(|column| (self.numbered[column + shift], row.cell(column))))
            .filter(|(_, value)| !layout.is_some_and(|layout| layout.is_unknown(value)));
        let record = rows
            .records
            .record(values)
            .map_err(|error| error.to_string())?;
        rows.push(span, record, line);
        if let Span::Addresses(range) = span {
            self.midway |= range.first_bits() == 0;
            self.midway &= range.last_bits() < u32::MAX.into();
        }
        self.rows_seen += 1;
        self.narrowest = self.narrowest.min(row.len());
        Ok(())
    }

    fn takes_extra_cells(&self) -> bool {
        match self.layout {
            Some(layout) => layout.fields.is_empty(),
            None => matches!(self.plan.naming, Naming::Numbered),
        }
    }

    /// Whether the row's cells line up with the plan's names. Guessing would file a value under
    /// another's name.
    #[inline]
    fn names_apply(&self, row: &Cells, shift: usize) -> Result<bool, String> {
        let width = self.plan.columns.fields.len() - shift;
        let lines_up = match (&self.plan.naming, self.layout.map(|layout| layout.shape)) {
            _ if self.takes_extra_cells() => {
                let Columns { bounds, fields, .. } = &self.plan.columns;
                // Two columns on, as in `a to b`.
                let mut next = (bounds.columns()[1] + 1..row.len() + shift).take(2);
                let is_field = |column| !matches!(fields.get(column), Some(None));
                if let Some(column) =
                    next.find(|&at| is_field(at) && is_written_out(row.cell(at - shift)))
                {
                    return Err(format!(
                        "{} is an address after the range; write one range a line, with '-' \
                         between its ends, or name the columns with --columns",
                        quoted(row.cell(column - shift))
                    ));
                }
                true
            }
            (Naming::Given, _) | (_, Some(Shape::Loose)) => true,
            (_, Some(Shape::Exact)) => (row.filled_len()..=row.len()).contains(&width),
            _ => row.filled_len() <= width,
        };
        if lines_up || shift > 0 {
            return Ok(lines_up);
        }
        let cells = counted(row.len() as u64, "cell");
        Err(format!("the row has {cells}, and should have {width}"))
    }

    fn note_stated_rows(&mut self, line: &Cells) -> bool {
        let stated = self.layout.and_then(|layout| layout.stated_rows(line));
        self.stated_rows = stated.or(self.stated_rows);
        stated.is_some()
    }

    /// Sorts a line that is no row: a count of rows, a title, the header again, or a bad row.
    fn pass_over(&mut self, row: &Cells, line: u64, cause: &str, rows: &mut Rows) {
        if self.note_stated_rows(row) {
            return;
        }
        let is_title = || {
            let bounds = self.plan.columns.bounds;
            let has_address = bounds
                .columns()
                .iter()
                .any(|&at| is_written_out(row.cell(at)));
            let is_range = bounds.fits(|column| row.cell(column));
            self.rows_seen == 0 && !has_address && !is_range && !resembles_data(row)
        };
        match &self.plan.naming {
            Naming::Header { names: header, .. } if *header == names(row) => {
                rows.report.skip("repeating the header");
            }
            Naming::Layout(_) | Naming::Given | Naming::Numbered if is_title() => {
                rows.report.skip(TITLE);
            }
            _ => {
                self.rows_seen += 1;
                rows.bad_row(line, cause);
            }
        }
    }
}

const TITLE: &str = "of titles above the data";
