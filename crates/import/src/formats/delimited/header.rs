//! Finds a file's header among the titles above its rows.

use super::sample::{Sample, names};
use super::structure::{Naming, Structure, around_guessed};
use crate::columns::{Bounds, Columns};
use crate::text::notation::{is_address, resembles_address};
use crate::text::{Cells, Row, SPACES};

/// The last line above the data whose names say where the range is.
pub fn naming_the_range(sample: &Sample) -> Option<Structure> {
    let mut found: Option<Structure> = None;
    let has_address: Vec<_> = sample
        .rows
        .iter()
        .map(|row| row.iter().any(is_address))
        .collect();
    for (index, (row, line)) in sample.possible_headers().enumerate() {
        if found
            .as_ref()
            .is_some_and(|found| found.columns.bounds.fits(row))
        {
            break;
        }
        if has_address[index] {
            continue;
        }
        let (names, below) = (names(row), &sample.rows[index + 1..]);
        // A title such as "IP ranges" names a bound too, but is not as wide as the rows.
        let is_full = names.len() > 1 && !names.contains(&String::new());
        let width = if is_full { row.len() } else { names.len() };
        let is_title = match sample.separator {
            SPACES => below.iter().all(|data| data.len() != width),
            _ => {
                let data = below.iter().zip(&has_address[index + 1..]);
                let mut data = data.filter_map(|(data, holds)| holds.then_some(data));
                data.clone().all(|data| data.len() > width)
                    && data.any(|data| data.filled_len() > width)
            }
        };
        if !is_title && let Some(columns) = Columns::by_name(&names, below) {
            let naming = Naming::Header { line, names };
            found = Some(Structure { naming, columns });
        }
    }
    found
}

/// A full line of words right above the data, which starts at `first`, whatever it calls the bounds.
pub fn above_the_data(sample: &Sample, first: usize, bounds: Bounds) -> Option<Structure> {
    let above = first.checked_sub(1)?;
    let (header, rows) = (&sample.rows[above], &sample.rows[first..]);
    let (names, line) = (names(header), sample.line_numbers[above]);
    let is_word = |name: &String| name.starts_with(char::is_alphabetic);
    // Exports leave a column of row numbers unnamed, or call it `#`.
    let is_index = |column| column == 0 && bounds.first_column() > 0;
    let is_header = names.len() > 1
        && (rows[0].filled_len()..=rows[0].len()).contains(&names.len())
        && (0..)
            .zip(&names)
            .all(|(column, name)| is_word(name) || is_index(column))
        && !resembles_data(header)
        && sample.separator != SPACES;
    is_header.then(|| Structure {
        columns: around_guessed(bounds, &names, rows),
        naming: Naming::Header { line, names },
    })
}

/// Whether a line above the rows is a mistyped row, and so no title to pass over.
pub fn resembles_data(row: &Cells) -> bool {
    resembles_address(row.cell(0)) || row.iter().take(2).any(is_address)
}
