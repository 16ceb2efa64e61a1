//! One line cut into trimmed cells.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::notation::is_written_out;

/// Stands for any run of spaces and tabs.
pub const SPACES: u8 = b' ';

/// Cells by position. One past the end is empty.
pub trait Row {
    fn cell(&self, index: usize) -> &[u8];
}

impl<T: AsRef<str>> Row for Vec<T> {
    #[inline]
    fn cell(&self, index: usize) -> &[u8] {
        let cell = self.get(index).map_or("", T::as_ref);
        match cell.as_bytes() {
            bytes @ [b'!'..=b'~', .., b'!'..=b'~'] => bytes,
            _ => cell.trim().as_bytes(),
        }
    }
}

/// A row of one cell.
impl Row for &[u8] {
    fn cell(&self, index: usize) -> &[u8] {
        if index == 0 { self } else { &[] }
    }
}

impl<R: Row> Row for &R {
    fn cell(&self, index: usize) -> &[u8] {
        R::cell(self, index)
    }
}

#[derive(Clone, Default)]
pub struct Cells {
    text: Vec<u8>,
    spans: Vec<(usize, usize)>,
    /// A quote is still open, so the row goes on in the next line.
    pub open: bool,
}

impl Cells {
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// The length without the empty cells at the end.
    pub fn filled_len(&self) -> usize {
        let last = self.spans.iter().rposition(|(start, end)| start < end);
        last.map_or(0, |last| last + 1)
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|index| self.cell(index))
    }

    /// Makes the cell at `index` run to the end of the line.
    pub fn join_from(&mut self, index: usize) {
        if let (Some(&(start, _)), Some(&(_, end))) = (self.spans.get(index), self.spans.last()) {
            self.spans.truncate(index);
            self.spans.push((start, end));
        }
    }

    /// Makes one cell of `a - b` or `a /24` at the start of a line that spaces have parted.
    fn join_spaced_range(&mut self) {
        let last = match self.cell(1) {
            b"-" if is_written_out(self.cell(2)) => 2,
            [b'/', _, ..] => 1,
            _ => return,
        };
        let (start, end) = (self.spans[0].0, self.spans[last].1);
        if is_written_out(self.cell(0)) && is_written_out(&self.text[start..end]) {
            self.spans.splice(..=last, [(start, end)]);
        }
    }

    fn push(&mut self, start: usize, end: usize) {
        let cell = &self.text[start..end];
        let start = end - cell.trim_ascii_start().len();
        self.spans.push((start, start + cell.trim_ascii().len()));
    }
}

impl Row for Cells {
    #[inline]
    fn cell(&self, index: usize) -> &[u8] {
        let (start, end) = self.spans.get(index).copied().unwrap_or_default();
        &self.text[start..end]
    }
}

pub struct Splitter {
    separator: u8,
    /// Quotes are ordinary characters, unless the line starts with one.
    pub literal_quotes: bool,
    /// `#` starts a comment anywhere, and not only right after the range.
    pub comments_anywhere: bool,
    csv: Reader,
    /// Where the cell being unquoted starts.
    cell_start: usize,
}

impl Splitter {
    pub fn new(separator: u8) -> Self {
        Self {
            separator,
            literal_quotes: false,
            comments_anywhere: false,
            csv: ReaderBuilder::new().delimiter(separator).build(),
            cell_start: 0,
        }
    }

    #[inline]
    pub fn split(&mut self, mut line: &[u8], cells: &mut Cells) {
        cells.text.clear();
        cells.spans.clear();
        cells.open = false;
        // An empty row, even where a file of one column shows no separator.
        if line.iter().all(|byte| b",;| \t".contains(byte)) {
            return;
        }
        if memchr::memchr2(b'"', b'#', line).is_some() {
            line = self.without_comment(line);
            if line.starts_with(b"\"") || (!self.literal_quotes && line.contains(&b'"')) {
                self.csv.reset();
                self.cell_start = 0;
                return self.unquote(line, cells);
            }
        }
        cells.text.extend_from_slice(line);
        let mut start = 0;
        if self.separator == SPACES {
            for word in line.split(u8::is_ascii_whitespace) {
                if !word.is_empty() {
                    cells.push(start, start + word.len());
                }
                start += word.len() + 1;
            }
            cells.join_spaced_range();
        } else {
            for end in memchr::memchr_iter(self.separator, line).chain([line.len()]) {
                cells.push(start, end);
                start = end + 1;
            }
        }
    }

    /// Takes a line into `cells`, after those before it where a quote is open.
    pub fn unquote(&mut self, line: &[u8], cells: &mut Cells) {
        let mut written = cells.text.len();
        cells.text.resize(written + line.len() + 2, 0);
        let mut rest = line;
        let mut at_cell_start = !cells.open;
        loop {
            // A quote opens a cell only as its first character, so `a, "b, c"` needs help.
            while at_cell_start && let [b' ', after @ ..] = rest {
                rest = after;
            }
            let input = if rest.is_empty() { b"\n" } else { rest };
            let (result, read, wrote) = self.csv.read_field(input, &mut cells.text[written..]);
            written += wrote;
            at_cell_start = matches!(result, ReadFieldResult::Field { .. });
            if at_cell_start {
                cells.push(self.cell_start, written);
                self.cell_start = written;
            }
            if rest.is_empty() {
                cells.open = !at_cell_start;
                break;
            }
            rest = &rest[read..];
        }
        cells.text.truncate(written);
    }

    fn without_comment<'a>(&self, line: &'a [u8]) -> &'a [u8] {
        match memchr::memchr(b'#', line).map(|mark| &line[..mark]) {
            Some(before) if self.comments_anywhere && !before.contains(&b'"') => before,
            Some(before) if is_written_out(before.trim_ascii()) => before,
            _ => line,
        }
    }
}

pub fn is_comment(line: &[u8]) -> bool {
    /// What a spreadsheet leaves of an address that it has broken.
    const CELL_ERRORS: [&str; 6] = ["DIV/0!", "N/A", "NAME?", "NUM!", "REF!", "VALUE!"];
    match line.trim_ascii_start() {
        [b'#', rest @ ..] | [b'"', b'#', rest @ ..] => !CELL_ERRORS
            .iter()
            .any(|error| rest.starts_with(error.as_bytes())),
        [b';', ..] | [b'/', b'/', ..] | [b'`', b'`', b'`', ..] => true,
        _ => false,
    }
}
