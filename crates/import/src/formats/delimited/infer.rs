//! Works out a file's structure from a sample of its rows.

use anyhow::{Result, anyhow};

use super::ambiguity::{check_fields, check_guess};
use super::header;
use super::layout::Layout;
use super::layouts::LAYOUTS;
use super::sample::{Sample, starts_with_address};
use super::structure::{Naming, Structure};
use crate::columns::{Bounds, address_columns};
use crate::options::Options;
use crate::show::quoted;
use crate::text::notation::{
    is_large_number, is_number, is_whole_range, is_written_out, netmask_length, number,
};
use crate::text::{Cells, Row, SPACES};

/// Goes by the options, then by a header's names, and last by the values.
pub fn infer(sample: &Sample, options: &Options) -> Result<Structure> {
    if let Some(columns) = &options.columns {
        return Ok(Structure {
            naming: Naming::Given,
            columns: columns.clone(),
        });
    }
    if let Some(name) = &options.format {
        // `ip2region` takes in `ip2region-2023`, should the rows fit that better.
        let editions = LAYOUTS
            .iter()
            .filter(|layout| layout.name.starts_with(name));
        let fit = |layout: &&Layout| [0, 1].map(|spare| admitted(layout, sample, spare).0);
        let best = editions.rev().max_by_key(fit);
        return Ok(Structure::of_layout(
            best.ok_or_else(|| anyhow!("no such format"))?,
        ));
    }
    if let Some(structure) = header::naming_the_range(sample) {
        check_fields(&structure, sample)?;
        return Ok(structure);
    }
    let structure = by_values(sample).ok_or_else(|| why_unreadable(sample))?;
    check_fields(&structure, sample)?;
    check_guess(&structure, sample)?;
    Ok(structure)
}

fn by_values(sample: &Sample) -> Option<Structure> {
    let found = locate_range(sample);
    let bounds = found.map(|(_, bounds)| bounds);
    // A separator at the end of every line makes one spare cell. It is tried second, since the
    // last column of a wider layout may be empty.
    let layout = |spare| only_fitting_layout(sample, bounds, spare);
    found
        .and_then(|(first, bounds)| header::above_the_data(sample, first, bounds))
        .or_else(|| layout(0).or_else(|| layout(1)).map(Structure::of_layout))
        .or_else(|| Some(Structure::numbered(sample, bounds?)))
}

/// The position of the first row of data, and where its range is: at the start of the row, or else
/// in the one column that holds addresses throughout.
fn locate_range(sample: &Sample) -> Option<(usize, Bounds)> {
    let rows = &sample.rows;
    let first = rows.iter().position(starts_with_address);
    let leading = first.and_then(|first| Some((first, leading_bounds(&rows[first..])?)));
    let width = sample.data().map(Cells::filled_len).max()?;
    // Between spaces, the words before an address may be prose, or say what to do with it.
    let column = match address_columns(rows, width)[..] {
        [column] if column > 0 && sample.separator != SPACES => column,
        _ => return leading,
    };
    let first = rows
        .iter()
        .position(|row| is_written_out(row.cell(column)))?;
    let range = |bounds: Bounds| Some(bounds.read(&rows[first]).ok()?.alone());
    // Numbers before that column are an id, a time or a port, unless they spell the same place.
    let agrees = |&(_, bounds): &(usize, Bounds)| {
        let ranges = range(bounds).zip(range(Bounds::Range(column)));
        ranges.is_some_and(|(ours, theirs)| ours.overlaps(theirs))
    };
    leading
        .filter(agrees)
        .or(Some((first, Bounds::Range(column))))
}

fn why_unreadable(sample: &Sample) -> anyhow::Error {
    if sample.data().any(|row| row.iter().any(is_written_out)) {
        anyhow!(
            "cannot tell which columns hold the range; name them, as in --columns \
             id,start,end,country"
        )
    } else if sample.rows.iter().any(has_formatted_numbers) {
        anyhow!(
            "the rows start with numbers that are no addresses, as when a spreadsheet adds a \
             point, an exponent or separators; import the original, or save them as text"
        )
    } else {
        anyhow!(
            "found no rows of IP ranges; it starts with {}. For an unusual layout, use --columns \
             or --format",
            quoted(sample.rows[0].iter().collect::<Vec<_>>().join(&b' '))
        )
    }
}

fn has_formatted_numbers(row: &Cells) -> bool {
    let in_number = |byte: &u8| byte.is_ascii_digit() || b".,E+ \xc2\xa0".contains(byte);
    let first = row.cell(0);
    let start = first.get(..9).filter(|start| start[0].is_ascii_digit());
    start.is_some_and(|start| start.iter().all(in_number))
        && !first.iter().any(|byte| b":/*".contains(byte))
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

/// How many of the sample's rows a layout admits, out of those that have its bounds.
fn admitted(layout: &Layout, sample: &Sample, spare: usize) -> (usize, usize) {
    let ranged = |row: &&Cells| layout.bounds.fits(row) && layout.stated_rows(row).is_none();
    let rows: Vec<_> = sample.rows.iter().filter(ranged).collect();
    let admitted = rows
        .iter()
        .filter(|row| layout.admits(row, sample.separator, spare));
    (admitted.count(), rows.len())
}

fn only_fitting_layout(
    sample: &Sample,
    bounds: Option<Bounds>,
    spare: usize,
) -> Option<&'static Layout> {
    let score = |layout: &'static Layout| {
        let leads = layout.bounds.first_column() == 0;
        let (admitted, ranged) = admitted(layout, sample, spare);
        let fits = (!leads || bounds == Some(layout.bounds))
            && admitted > 0
            && 4 * admitted >= 3 * ranged
            && layout.evidence.is_none_or(|evidence| evidence(sample));
        fits.then_some(((admitted, layout.evidence.is_some()), layout))
    };
    let mut fitting: Vec<_> = LAYOUTS.iter().filter_map(score).collect();
    fitting.sort_by_key(|&(score, _)| score);
    match fitting[..] {
        [.., (second, _), (best, _)] if second == best => None,
        [.., (_, layout)] => Some(layout),
        [] => None,
    }
}
