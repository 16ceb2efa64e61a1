//! Decides from a sample how a file's rows are read.

use anyhow::{Result, anyhow, bail};

use super::cells::{Cells, SPACES};
use super::doubts::check_fields;
use super::layouts::{LAYOUTS, Layout, Shape};
use super::sample::{Sample, is_address, is_large_number, starts_with_address};
use crate::Options;
use crate::bounds::{
    Bounds, Row, is_number, is_whole_range, is_written_out, netmask_length, number,
};
use crate::columns::{Columns, field_name, numbered};
use crate::show::quoted;

/// How far down a header may stand, under titles and export details.
pub const HEADER_LINES: usize = 50;

/// Where a file's column names come from.
pub enum Naming {
    Header { line: u64, names: Vec<String> },
    Layout(&'static Layout),
    Given,
    Numbered,
}

pub struct Plan {
    pub naming: Naming,
    pub columns: Columns,
}

impl Plan {
    pub fn choose(sample: &Sample, options: &Options) -> Result<Self> {
        if let Some(columns) = &options.columns {
            return Ok(Self {
                naming: Naming::Given,
                columns: columns.clone(),
            });
        }
        if let Some(name) = &options.format {
            // `ip2region` takes in `ip2region-2023`, should the rows fit that better.
            let editions = LAYOUTS
                .iter()
                .filter(|layout| layout.name.starts_with(name));
            let best = editions
                .rev()
                .max_by_key(|layout| admitted(layout, sample).0);
            return Ok(Self::of(best.ok_or_else(|| anyhow!("no such format"))?));
        }
        let plan = Self::guess(sample)?;
        check_fields(&plan, sample)?;
        Ok(plan)
    }

    fn guess(sample: &Sample) -> Result<Self> {
        if let Some(plan) = Self::by_header(sample) {
            return Ok(plan);
        }
        let first = sample.rows.iter().position(starts_with_address);
        let bounds = first.and_then(|first| leading_bounds(&sample.rows[first..]));
        if let (Some(first), Some(bounds)) = (first, bounds)
            && let Some(plan) = Self::by_unfamiliar_header(sample, first, bounds)
        {
            return Ok(plan);
        }
        match (only_fitting_layout(sample, bounds), bounds) {
            (Some(layout), _) => Ok(Self::of(layout)),
            (None, Some(bounds)) => Ok(Self::numbered(sample, bounds)),
            (None, None) if sample.data().any(|row| row.iter().any(is_written_out)) => bail!(
                "cannot tell which columns hold the range; name them, as in --columns \
                 id,start,end,country"
            ),
            (None, None) if sample.rows.iter().any(has_formatted_numbers) => bail!(
                "the rows start with numbers that are no addresses, as when a spreadsheet adds a \
                 point, an exponent or separators; import the original, or save them as text"
            ),
            (None, None) => bail!(
                "found no rows of IP ranges; it starts with {}. For an unusual layout, use \
                 --columns or --format",
                quoted(sample.rows[0].iter().collect::<Vec<_>>().join(&b' '))
            ),
        }
    }

    fn of(layout: &'static Layout) -> Self {
        let mut fields = vec![None; layout.width()];
        for (column, (name, _)) in layout.columns() {
            fields[column] = (!name.is_empty()).then(|| name.to_string());
        }
        let bounds = layout.bounds;
        Self {
            naming: Naming::Layout(layout),
            columns: Columns {
                bounds,
                fields,
                first_stands_alone: false,
            },
        }
    }

    /// The last line above the data whose names say where the range is.
    fn by_header(sample: &Sample) -> Option<Self> {
        let mut found: Option<Self> = None;
        for (index, row) in sample.rows.iter().enumerate().take(HEADER_LINES) {
            let bounds = found.as_ref().map(|plan| plan.columns.bounds);
            if bounds.is_some_and(|bounds| bounds.fits(|column| row.cell(column))) {
                break;
            }
            let (names, below) = (names(row), &sample.rows[index + 1..]);
            // A title such as "IP ranges" names a bound too, but is not as wide as the rows.
            let is_full = names.len() > 1 && !names.contains(&String::new());
            let width = if is_full { row.len() } else { names.len() };
            let is_title = match sample.separator {
                SPACES => below.iter().all(|data| data.len() != width),
                _ => {
                    let data = || below.iter().filter(|data| data.iter().any(is_address));
                    data().all(|data| data.len() > width)
                        && data().any(|data| data.filled_len() > width)
                }
            };
            if is_title || row.iter().any(is_address) {
                continue;
            }
            if let Some(columns) = Columns::by_name(&names, below) {
                let line = sample.line_numbers[index];
                let naming = Naming::Header { line, names };
                found = Some(Self { naming, columns });
            }
        }
        found
    }

    /// A full line of words right above the data, whatever it calls the bounds.
    fn by_unfamiliar_header(sample: &Sample, first: usize, bounds: Bounds) -> Option<Self> {
        let above = first.checked_sub(1)?;
        let (header, rows) = (&sample.rows[above], &sample.rows[first..]);
        let (names, line) = (names(header), sample.line_numbers[above]);
        let is_word = |name: &String| name.starts_with(char::is_alphabetic);
        let is_header = names.len() > 1
            && (rows[0].filled_len()..=rows[0].len()).contains(&names.len())
            && names.iter().all(is_word)
            && !resembles_data(header)
            && sample.separator != SPACES;
        is_header.then(|| Self {
            columns: without_repeats(Columns::named(bounds, &names, rows), rows),
            naming: Naming::Header { line, names },
        })
    }

    fn numbered(sample: &Sample, bounds: Bounds) -> Self {
        let width = sample.data().map(Cells::filled_len).max().unwrap_or(0);
        let names: Vec<_> = (0..width).map(numbered).collect();
        let columns = Columns::named(bounds, &names, &sample.rows);
        Self {
            naming: Naming::Numbered,
            columns: without_repeats(columns, &sample.rows),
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

pub fn names(header: &Cells) -> Vec<String> {
    let cells = header.iter().take(header.filled_len());
    cells
        .map(|cell| field_name(&String::from_utf8_lossy(cell)))
        .collect()
}

/// Whether a line above the rows is a mistyped row, and so no title to pass over.
pub fn resembles_data(row: &Cells) -> bool {
    let word = row.cell(0).split(u8::is_ascii_whitespace).next();
    let word = word.unwrap_or_default();
    let count = |mark| word.iter().filter(|&&byte| byte == mark).count();
    let starts_like_address = match word.first() {
        Some(b'0'..=b'9') if count(b'.') >= 2 => true,
        Some(b'0'..=b'9' | b'a'..=b'f' | b'A'..=b'F' | b':') => count(b':') >= 2,
        _ => false,
    };
    // As in '192.0.2.1', l92.0.2.1 and [2001:db8::1].
    let holds_address = word.iter().any(u8::is_ascii_digit)
        && (word
            .split(|&byte| byte == b'.')
            .filter(|part| !part.is_empty())
            .count()
            > 3
            || word.windows(2).any(|pair| pair == b"::"));
    // As in 10/8 and 192.168/16.
    let is_short_cidr =
        count(b'/') == 1 && row.cell(0).iter().all(|byte| matches!(byte, b'.'..=b'9'));
    starts_like_address || holds_address || is_short_cidr || row.iter().take(2).any(is_address)
}

fn has_formatted_numbers(row: &Cells) -> bool {
    let in_number = |byte: &u8| byte.is_ascii_digit() || b".,E+ \xc2\xa0".contains(byte);
    let start = row
        .cell(0)
        .get(..9)
        .filter(|start| start[0].is_ascii_digit());
    start.is_some_and(|start| start.iter().all(in_number))
}

/// Where the range is in rows that start with it.
fn leading_bounds(rows: &[Cells]) -> Option<Bounds> {
    let rows: Vec<_> = rows.iter().filter(|row| starts_with_address(row)).collect();
    let is_whole = |row: &&Cells| is_whole_range(row.cell(0));
    let bare: Vec<_> = rows.iter().copied().filter(|row| !is_whole(row)).collect();
    let half = |test: &dyn Fn(&Cells) -> bool| {
        !bare.is_empty() && 2 * bare.iter().filter(|row| test(row)).count() >= bare.len()
    };
    let in_text = |row: &Cells, column| is_written_out(row.cell(column));
    let in_numbers = |row: &Cells| is_number(row.cell(0)) && is_number(row.cell(1));
    let is_mask = |row: &Cells| {
        let from_zero = row.cell(0) == b"0.0.0.0" || bare.len() == 1;
        netmask_length(row.cell(1)).is_some_and(|length| length < 32 || !from_zero)
    };
    // In `7,16777216,16777471` the first number is an id, and not the start.
    let leads_with_id = |row: &Cells| {
        let [id, start, end] = [0, 1, 2].map(|column| number::<u128>(row.cell(column)));
        !is_large_number(row.cell(0)) && is_large_number(row.cell(2)) && id < start && start <= end
    };
    if half(&|row| is_number(row.cell(0)) && (in_text(row, 1) || leads_with_id(row))) {
        None
    } else if !bare.is_empty() && bare.iter().all(|row| is_mask(row)) {
        Some(Bounds::Masked(0, 1))
    } else if half(&|row| in_text(row, 1) || in_numbers(row)) {
        Some(Bounds::StartEnd(0, 1))
    } else if half(&|row| in_text(row, 2) && is_large_number(row.cell(1))) {
        Some(Bounds::StartEnd(0, 2))
    } else {
        Some(Bounds::Range(0))
    }
}

/// Drops bounds that are given again in another spelling, next to the range.
fn without_repeats(mut columns: Columns, rows: &[Cells]) -> Columns {
    for (column, field) in columns.fields.iter_mut().enumerate().take(4) {
        let has_addresses = rows.iter().any(|row| is_address(row.cell(column)));
        field.take_if(|_| has_addresses && columns.bounds.is_repeated_in(column, rows));
    }
    columns
}

/// How many of the sample's rows a layout admits, out of those that have its bounds.
fn admitted(layout: &Layout, sample: &Sample) -> (usize, usize) {
    let ranged = |row: &&Cells| {
        layout.bounds.fits(|column| row.cell(column)) && layout.stated_rows(row).is_none()
    };
    let rows: Vec<_> = sample.rows.iter().filter(ranged).collect();
    let admitted = rows
        .iter()
        .filter(|row| layout.admits(row, sample.separator));
    (admitted.count(), rows.len())
}

fn only_fitting_layout(sample: &Sample, bounds: Option<Bounds>) -> Option<&'static Layout> {
    let merit = |layout: &'static Layout| {
        let leads = layout.bounds.first_column() == 0;
        let (admitted, ranged) = admitted(layout, sample);
        let last_is_used = |row: &Cells| !row.cell(layout.width() - 1).is_empty();
        let fits = (!leads || bounds == Some(layout.bounds))
            && admitted > 0
            && 4 * admitted >= 3 * ranged
            && (layout.shape != Shape::Exact || sample.data().any(last_is_used))
            && layout.sign.is_none_or(|sign| sign(sample));
        fits.then_some(((admitted, layout.sign.is_some()), layout))
    };
    let mut fitting: Vec<_> = LAYOUTS.iter().filter_map(merit).collect();
    fitting.sort_by_key(|&(merit, _)| merit);
    match fitting[..] {
        [.., (second, _), (best, _)] if second == best => None,
        [.., (_, layout)] => Some(layout),
        [] => None,
    }
}
