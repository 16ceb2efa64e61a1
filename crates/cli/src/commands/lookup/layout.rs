//! Finding a file's separator, header and column of addresses, from its first lines.

use anyhow::{Result, bail};
use bloomrange_import::show::quoted;
use bloomrange_import::{Lines, field_name};
use bloomrange_iptable::{Address, Spelling};

use crate::args::AddressColumn;
use crate::formats::cells::{Dialect, unquoted};

/// In the order that they are tried. The first is also that of a file with one column.
pub const DIALECTS: [Dialect; 5] = [
    Dialect::Csv(b','),
    Dialect::Csv(b';'),
    Dialect::Csv(b'|'),
    Dialect::Tsv,
    Dialect::Log,
];

/// How far down a header, or the first address, is looked for.
const HEAD_LINES: usize = 1000;
const HEAD_BYTES: usize = 4 << 20;

/// Where a file has its addresses.
#[derive(Clone, Copy)]
pub struct Layout {
    pub dialect: Dialect,
    pub column: usize,
    /// The index of the header's line, and its number of cells.
    pub header: Option<(usize, usize)>,
}

/// Reads lines until they show the layout. `None` for an empty file.
pub fn read_head(
    lines: &mut Lines,
    column: &AddressColumn,
    dialects: &[Dialect],
) -> Result<Option<(Layout, Vec<Vec<u8>>)>> {
    let (mut head, mut bytes) = (Vec::new(), 0);
    while head.len() < HEAD_LINES
        && bytes < HEAD_BYTES
        && let Some(line) = lines.next_item()?
    {
        bytes += line.text.len();
        head.push(line.text.to_vec());
        if let Some(layout) = dialects.iter().find_map(|&it| recognise(&head, column, it)) {
            return Ok(Some((layout, head)));
        }
    }
    // No address has shown, so the first reading that has the column will have to do.
    let guess = |(line, text): (usize, &Vec<u8>)| {
        let mut fitting = dialects
            .iter()
            .filter_map(|&it| place(&head, line, column, it));
        let is_wide = |it: &Layout| cells(it.dialect, text).len() > it.column.max(1);
        fitting.clone().find(is_wide).or_else(|| fitting.next())
    };
    match (head.iter().enumerate().find_map(guess), column) {
        (Some(layout), _) => Ok(Some((layout, head))),
        (None, AddressColumn::Name(name)) if !head.is_empty() => {
            bail!(
                "no header names the column {}; the first line is {}",
                quoted(name),
                quoted(&head[0])
            )
        }
        (None, _) => Ok(None),
    }
}

/// The layout, if the last line has an address in the column when it is read in this dialect.
fn recognise(head: &[Vec<u8>], column: &AddressColumn, dialect: Dialect) -> Option<Layout> {
    let (last, above) = head.split_last()?;
    let cells = cells(dialect, last);
    // A bare number is an address too, but no sign of one.
    let is_address = |cell: &[u8]| {
        !cell.iter().all(u8::is_ascii_digit) && Address::parse(cell, Spelling::Lookup).is_ok()
    };
    if !cells.iter().any(|cell| is_address(cell)) {
        return None;
    }
    let layout = match column {
        AddressColumn::Number(_) => place(head, 0, column, dialect),
        AddressColumn::Name(_) => (0..above.len())
            .rev()
            .find_map(|line| place(head, line, column, dialect)),
    };
    layout.filter(|layout| {
        cells
            .get(layout.column)
            .is_some_and(|cell| is_address(cell))
    })
}

/// The layout in this dialect, with that line as the header if the column has a name.
fn place(
    head: &[Vec<u8>],
    line: usize,
    column: &AddressColumn,
    dialect: Dialect,
) -> Option<Layout> {
    let (column, header) = match column {
        AddressColumn::Number(number) => (number - 1, None),
        AddressColumn::Name(name) => {
            // IIS and other writers of the W3C log format put a word before the names.
            let names = head[line].strip_prefix(b"#Fields:").unwrap_or(&head[line]);
            let (cells, wanted) = (cells(dialect, names), field_name(name));
            let is_named = |cell: &&[u8]| field_name(&String::from_utf8_lossy(cell)) == wanted;
            (cells.iter().position(is_named)?, Some((line, cells.len())))
        }
    };
    Some(Layout {
        dialect,
        column,
        header,
    })
}

fn cells(dialect: Dialect, line: &[u8]) -> Vec<&[u8]> {
    let mut cells = Vec::new();
    dialect.split(line, usize::MAX, &mut cells);
    cells
        .into_iter()
        .map(|cell| unquoted(&line[cell]))
        .collect()
}
