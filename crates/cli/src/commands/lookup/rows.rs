//! Reading a log or a CSV file for `--column`: its rows as they are, and the address in each.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use bloomrange_import::show::quoted;
use bloomrange_import::{Lines, ProgressBars, Source, each_source};

use super::layout::{Layout, read_head};
use super::tables::BATCH_LINES;
use crate::args::AddressColumn;
use crate::formats::cells::{Dialect, is_well_quoted, unquoted};
use crate::stream::{BATCH_BYTES, Batch, Feed};

/// Past this, an open quote is a mistake and not a cell of many lines.
const MAX_LINES_IN_A_ROW: usize = 100;

const UTF_8_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Copy, PartialEq)]
pub enum RowKind {
    /// Above the header.
    Title,
    Header,
    Data,
}

pub struct Rows {
    /// One for each row, empty where it has none.
    pub addresses: Batch,
    pub dialect: Dialect,
    pub line_end: &'static [u8],
    text: Vec<u8>,
    ends: Vec<(usize, RowKind)>,
}

impl Rows {
    fn new(dialect: Dialect, line_end: &'static [u8]) -> Self {
        Self {
            addresses: Batch::default(),
            dialect,
            line_end,
            text: Vec::new(),
            ends: Vec::new(),
        }
    }

    pub fn each(&self) -> impl Iterator<Item = (&[u8], RowKind)> {
        let mut start = 0;
        let row = move |&(end, kind)| (&self.text[std::mem::replace(&mut start, end)..end], kind);
        self.ends.iter().map(row)
    }

    fn end_row(&mut self, kind: RowKind, address: &[u8]) {
        self.ends.push((self.text.len(), kind));
        self.addresses.push(address);
    }
}

pub fn read_rows(
    files: &[PathBuf],
    column: &AddressColumn,
    dialects: &'static [Dialect],
) -> Feed<Rows> {
    let (files, column) = (files.to_vec(), column.clone());
    Feed::spawn(2, move |hand_over| {
        let mut first_header = None;
        each_source(
            &files,
            ProgressBars::unless_printing_to_terminal(),
            &mut |mut source| {
                let name = source.name.clone();
                let (has_mark, line_end) =
                    peek_at_form(&mut source).with_context(|| name.clone())?;
                let mut lines = Lines::new(source, None)?;
                let Some((layout, head)) =
                    read_head(&mut lines, &column, dialects).context(name.clone())?
                else {
                    return Ok(());
                };
                let mut cutter = Cutter::new(layout, line_end);
                let header = layout.header.map(|(line, _)| &head[line]);
                let skipped = layout.header.map_or(0, |(line, _)| line + 1);
                match &first_header {
                    Some(first) => ensure!(
                        first == &header.cloned(),
                        "{name}: its header differs from the first file's, so the rows would not align"
                    ),
                    None => {
                        first_header = Some(header.cloned());
                        cutter.push_top(has_mark, &head[..skipped]);
                    }
                }
                let take = |line: &[u8], cutter: &mut Cutter| {
                    cutter.push(line).with_context(|| name.clone())
                };
                head[skipped..]
                    .iter()
                    .try_for_each(|line| take(line, &mut cutter))?;
                loop {
                    if cutter.is_full() || !lines.is_ready() {
                        cutter.cut().map_or(Ok(()), hand_over)?;
                    }
                    match lines.next_item()? {
                        Some(line) => take(line.text, &mut cutter)?,
                        None => break,
                    }
                }
                ensure!(
                    cutter.open_lines == 0,
                    "{name}: it ends inside a quoted cell"
                );
                Ok(())
            },
        )
    })
}

/// Whether the file has a byte-order mark, and its first line end. Spreadsheets want both back.
fn peek_at_form(source: &mut Source) -> std::io::Result<(bool, &'static [u8])> {
    let mut length = 1;
    while length < 1 << 16
        && source
            .peek(length)?
            .get(length - 1)
            .is_some_and(|&it| it != b'\n')
    {
        length += 1;
    }
    let start = source.peek(length)?;
    let first_line = start
        .split(|&byte| byte == b'\n')
        .next()
        .unwrap_or_default();
    let is_crlf = first_line.ends_with(b"\r") || first_line.ends_with(b"\r\0");
    let has_mark = encoding_rs::Encoding::for_bom(start).is_some();
    Ok((has_mark, if is_crlf { b"\r\n" } else { b"\n" }))
}

/// Gathers a file's lines into [`Rows`].
struct Cutter {
    layout: Layout,
    rows: Rows,
    cells: Vec<Range<usize>>,
    /// The lines so far of a row that has a quoted cell still open, and how many they are.
    open_row: Vec<u8>,
    open_lines: usize,
}

impl Cutter {
    fn new(layout: Layout, line_end: &'static [u8]) -> Self {
        Self {
            layout,
            rows: Rows::new(layout.dialect, line_end),
            cells: Vec::new(),
            open_row: Vec::new(),
            open_lines: 0,
        }
    }

    /// The titles and then the header, if there is one.
    fn push_top(&mut self, has_mark: bool, lines: &[Vec<u8>]) {
        self.rows
            .text
            .extend(if has_mark { UTF_8_MARK } else { b"" });
        for (index, line) in lines.iter().enumerate() {
            let is_last = index + 1 == lines.len();
            self.rows.text.extend(line);
            self.rows.end_row(
                if is_last {
                    RowKind::Header
                } else {
                    RowKind::Title
                },
                b"",
            );
        }
    }

    fn push(&mut self, line: &[u8]) -> Result<()> {
        let Layout {
            dialect,
            column,
            header,
        } = self.layout;
        let is_open = self.open_lines > 0;
        if is_open {
            self.open_row.extend(self.rows.line_end.iter().chain(line));
        }
        let row = if is_open { &self.open_row } else { line };
        let most = if dialect == Dialect::Log {
            column + 1
        } else {
            usize::MAX
        };
        // Only CSV is known to quote its line ends. Elsewhere a quote may be any other byte.
        if !dialect.split(row, most, &mut self.cells)
            && matches!(dialect, Dialect::Csv(b',' | b';'))
        {
            self.open_lines += 1;
            ensure!(
                self.open_lines < MAX_LINES_IN_A_ROW,
                "a quote is never closed in the row {}",
                quoted(row)
            );
            if !is_open {
                self.open_row = line.to_vec();
            }
            return Ok(());
        }
        // A stray quote is "closed" by the one that opens a cell of a later row.
        let mut cells = self.cells.iter().map(|cell| &row[cell.clone()]);
        ensure!(
            !is_open || cells.all(|cell| !cell.contains(&b'\n') || is_well_quoted(cell)),
            "a quote is never closed in the row {}",
            quoted(row)
        );
        self.open_lines = 0;
        self.rows.text.extend_from_slice(row);
        if let Some((_, width)) = header.filter(|_| dialect != Dialect::Log) {
            if let Some(extra @ [_, ..]) = self.cells.get(width..) {
                ensure!(
                    extra
                        .iter()
                        .all(|cell| unquoted(&row[cell.clone()]).is_empty()),
                    "the row {} has more cells than the header's {width}, so its fields would \
                     come under other names",
                    quoted(row)
                );
                let excess = row.len() - self.cells[width - 1].end;
                self.rows.text.truncate(self.rows.text.len() - excess);
            }
            let lacking = width.saturating_sub(self.cells.len());
            self.rows
                .text
                .extend(std::iter::repeat_n(dialect.separator(), lacking));
        }
        let address = match self
            .cells
            .get(column)
            .map(|cell| unquoted(&row[cell.clone()]))
        {
            Some(cell) if is_open && cell.contains(&b'\n') => b"(several lines)",
            Some(cell) => cell,
            None if header.is_some() || row.trim_ascii().is_empty() => b"",
            None => b"(no such column)",
        };
        self.rows.end_row(RowKind::Data, address);
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.rows.addresses.count >= BATCH_LINES || self.rows.text.len() >= BATCH_BYTES
    }

    fn cut(&mut self) -> Option<Rows> {
        (self.rows.addresses.count > 0).then(|| {
            let mut next = Rows::new(self.rows.dialect, self.rows.line_end);
            next.text.reserve(self.rows.text.len());
            std::mem::replace(&mut self.rows, next)
        })
    }
}
