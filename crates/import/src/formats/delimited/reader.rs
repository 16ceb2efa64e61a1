//! Reads the rows of a file whose structure is known.

use anyhow::{Context, Result};
use bloomrange_iptable::RANGE_FIELD;

use super::completeness::Completeness;
use super::header::resembles_data;
use super::infer::infer;
use super::layout::{CellCount, Layout};
use super::sample::{Sample, names};
use super::scanner::Scanner;
use super::structure::{Naming, Structure};
use crate::columns::{Bounds, Columns, numbered};
use crate::options::Options;
use crate::rows::{FieldId, Rows};
use crate::show::{counted, quoted};
use crate::text::formula::unguarded;
use crate::text::notation::{is_small_number, is_whole_range, is_written_out};
use crate::text::{Cells, Lines, Row, SPACES};

pub fn read(lines: Lines, sample: &Sample, options: &Options, rows: &mut Rows) -> Result<()> {
    let name = lines.name.clone();
    let mut scanner = Scanner::new(lines, sample.separator);
    if sample.rows.is_empty() {
        // Reading on brings out an error that stopped the sample.
        while scanner.advance(rows)? {
            rows.bad_row(scanner.line, "the first megabyte of the file has no rows");
        }
        return Ok(());
    }
    let structure = match infer(sample, options) {
        Ok(structure) => structure,
        Err(error) => {
            // A wrong encoding or a cut is the better explanation.
            scanner.skip_through(sample.line_numbers.last().map_or(0, |last| last + 1))?;
            return Err(error).context(name);
        }
    };
    rows.layout(structure.describe());
    if matches!(structure.naming, Naming::Numbered)
        && structure.columns.fields.iter().any(Option::is_some)
    {
        rows.report.notes.push(format!(
            "{name} has no header and fits no one layout, so its fields are numbered; name them \
             with --format or --columns"
        ));
    }
    if structure.columns.fields.iter().all(Option::is_none) {
        rows.mark_as_list();
    }
    Reader::new(structure, sample, rows).read(scanner, rows)
}

struct Reader {
    structure: Structure,
    layout: Option<&'static Layout>,
    separator: u8,
    /// The field of each column that has one.
    fields: Vec<(usize, FieldId)>,
    /// Fields by position, for the cells that the structure has no name for.
    numbered: Vec<FieldId>,
    completeness: Completeness,
    /// The header starts as that of `bloomrange export`, which guards formulas.
    is_export: bool,
}

impl Reader {
    fn new(structure: Structure, sample: &Sample, rows: &mut Rows) -> Self {
        let named = structure.columns.fields.iter().enumerate();
        let mut fields: Vec<_> = named
            .filter_map(|(column, name)| Some((column, rows.records.field(name.as_ref()?))))
            .collect();
        fields.retain(|&(_, field)| rows.records.keeps(field));
        let layout = structure.layout();
        Self {
            is_export: matches!(&structure.naming, Naming::Header { names, .. }
                if names.first().is_some_and(|name| name == RANGE_FIELD)),
            structure,
            layout,
            separator: sample.separator,
            fields,
            numbered: Vec::new(),
            completeness: Completeness::new(layout, sample),
        }
    }

    fn read(mut self, mut scanner: Scanner, rows: &mut Rows) -> Result<()> {
        let width = self.structure.columns.fields.len();
        scanner.range_column = self.structure.columns.bounds.first_column();
        if let Some(layout) = self.layout {
            scanner.splitter.literal_quotes = layout.unquoted == Some(self.separator);
            scanner.splitter.comments_anywhere = layout.cells == CellCount::Any;
        }
        let cells = self.layout.map(|layout| layout.cells);
        let takes_rest = self.separator == SPACES
            && (cells == Some(CellCount::RestOfLine)
                || matches!(self.structure.naming, Naming::Given));
        if let Naming::Header { line, .. } = self.structure.naming {
            let titles = scanner.skip_through(line)?.saturating_sub(1);
            rows.report.skip_titles(titles);
        }
        while scanner.advance(rows)? {
            if takes_rest {
                scanner.cells.join_from(width - 1);
            }
            let (row, line) = (&scanner.cells, scanner.line);
            if !scanner.ended
                && self
                    .completeness
                    .is_cut(row, self.structure.columns.bounds_in(row))
            {
                rows.stops_partway(line);
            } else if let Err(cause) = self.take(row, line, rows) {
                self.pass_over(row, line, &cause, rows);
            }
        }
        self.completeness.finish(rows);
        Ok(())
    }

    #[inline]
    fn take(&mut self, row: &Cells, line: u64, rows: &mut Rows) -> Result<(), String> {
        let layout = self.layout;
        if self.completeness.rows_seen == 0 && self.completeness.observe_count(row) {
            return Ok(());
        }
        let mut bounds = self.structure.columns.bounds_in(row);
        let mut span = bounds.read(row);
        if let Some(reason) = layout.and_then(|layout| layout.skips(row)) {
            // Only a gap has a range. Others, such as an RIR's AS numbers, do not lead with one.
            let span = (bounds.first_column() == 0).then_some(span).transpose()?;
            // The stated number of rows leaves out those of totals.
            if row.cell(bounds.first_column()) != b"*" {
                self.completeness.observe(row, span);
            }
            rows.skip_row(span, reason);
            return Ok(());
        }
        // A CIDR among rows of start and end takes one cell, so the rest sit one to the left.
        let shifted =
            span.is_err() && bounds == Bounds::StartEnd(0, 1) && is_whole_range(row.cell(0));
        let unnamed = matches!(self.structure.naming, Naming::Layout(_) | Naming::Numbered);
        let shift = usize::from(shifted && unnamed && !is_written_out(row.cell(1)));
        if shift > 0 {
            bounds = Bounds::Range(0);
            span = bounds.read(row);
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
            true if self.takes_extra_cells() => {
                self.structure.columns.fields.len() - shift..row.len()
            }
            true => 0..0,
            false => 1..row.len(),
        };
        let extra = extra.start..extra.end.min(row.filled_len());
        while self.numbered.len() < extra.end + shift {
            let name = numbered(self.numbered.len());
            self.numbered.push(rows.records.field(name));
        }
        let fields = if named { &self.fields[..] } else { &[] };
        let is_single = fields.len() == 1 && extra.is_empty();
        let value = |column| match self.is_export {
            true => unguarded(row.cell(column)),
            false => row.cell(column),
        };
        let mut values = fields
            .iter()
            .map(|&(column, field)| (field, value(column - shift)))
            .chain(extra.map(|column| (self.numbered[column + shift], row.cell(column))))
            .filter(|(_, value)| !layout.is_some_and(|layout| layout.is_unknown(value)));
        let record = match is_single.then(|| values.next()).flatten() {
            Some((field, value)) => rows.records.single(field, value),
            None => rows.records.record(values),
        };
        let record = record.map_err(|error| error.to_string())?;
        let expires_at = rows.read_expiry(self.structure.columns.expiry_in(row))?;
        if matches!(self.structure.naming, Naming::Given) {
            rows.observe_host_bits(bounds, row, span);
        } else {
            rows.observe_host(bounds, row, span, record);
        }
        rows.push(span, record, expires_at, line);
        self.completeness.observe(row, Some(span));
        Ok(())
    }

    fn takes_extra_cells(&self) -> bool {
        match self.layout {
            Some(layout) => layout.fields.is_empty(),
            None => matches!(self.structure.naming, Naming::Numbered),
        }
    }

    /// Whether the row's cells line up with the structure's names. Guessing would file a value under
    /// another's name.
    #[inline]
    fn names_apply(&self, row: &Cells, shift: usize) -> Result<bool, String> {
        let width = self.structure.columns.fields.len() - shift;
        let lines_up = match (
            &self.structure.naming,
            self.layout.map(|layout| layout.cells),
        ) {
            _ if self.takes_extra_cells() => {
                let Columns { bounds, fields, .. } = &self.structure.columns;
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
            (Naming::Given, _) | (_, Some(CellCount::Any)) => true,
            (_, Some(CellCount::Exact)) => (row.filled_len()..=row.len()).contains(&width),
            _ => row.filled_len() <= width,
        };
        if lines_up || shift > 0 {
            return Ok(lines_up);
        }
        let cells = counted(row.len() as u64, "cell");
        Err(format!("the row has {cells}, and should have {width}"))
    }

    /// Decides what a line that is no row is: a count of rows, a title, the header again, or a bad row.
    fn pass_over(&mut self, row: &Cells, line: u64, cause: &str, rows: &mut Rows) {
        if self.completeness.observe_count(row) {
            return;
        }
        let is_title = || {
            let bounds = self.structure.columns.bounds;
            let has_address = bounds
                .columns()
                .iter()
                .any(|&at| is_written_out(row.cell(at)));
            let is_range = bounds.fits(row);
            self.completeness.rows_seen == 0 && !has_address && !is_range && !resembles_data(row)
        };
        match &self.structure.naming {
            Naming::Header { names: header, .. } if *header == names(row) => {
                rows.report.skip("repeating the header", 1);
            }
            Naming::Layout(_) | Naming::Given | Naming::Numbered if is_title() => {
                rows.report.skip_titles(1);
            }
            _ => {
                self.completeness.rows_seen += 1;
                rows.bad_row(line, cause);
            }
        }
    }
}
