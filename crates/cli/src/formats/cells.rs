//! Rows of cells: CSV, TSV and the columns of a log.

use std::ops::Range;

use bloomrange_import::needs_guard;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// Cells are parted by this byte, and quoted where they need it.
    Csv(u8),
    /// Cells are parted by tabs. Tab, LF, CR and backslash are written `\t`, `\n`, `\r` and `\\`.
    Tsv,
    /// Columns are parted by spaces, and `"..."` or `[...]` is one column, as in an access log.
    Log,
}

impl Dialect {
    pub fn separator(self) -> u8 {
        match self {
            Self::Csv(separator) => separator,
            Self::Tsv => b'\t',
            Self::Log => b' ',
        }
    }

    /// Writes a separator and then a cell.
    #[inline]
    pub fn append(self, out: &mut Vec<u8>, value: &[u8]) {
        out.push(self.separator());
        self.write(out, value);
    }

    #[inline]
    pub fn write(self, out: &mut Vec<u8>, value: &[u8]) {
        let separator = self.separator();
        let is_special =
            |&byte: &u8| byte < b' ' || matches!(byte, b'"' | b'\\') || byte == separator;
        let is_guarded = self != Self::Log && needs_guard(value);
        if self != Self::Log && !is_guarded && !value.iter().any(is_special) {
            return out.extend_from_slice(value);
        }
        let quote: &[u8] = if self == Self::Tsv { b"" } else { b"\"" };
        out.extend_from_slice(quote);
        out.extend(is_guarded.then_some(b'\''));
        out.extend(value.is_empty().then_some(b'-'));
        for &byte in value {
            match (self, byte) {
                (Self::Csv(_), b'"') => out.extend_from_slice(b"\"\""),
                (Self::Tsv, b'\t' | b'\n' | b'\r' | b'\\') => out.extend(byte.escape_ascii()),
                (Self::Log, ..b' ' | b'"' | b'\\' | 0x7f) => out.extend(byte.escape_ascii()),
                _ => out.push(byte),
            }
        }
        out.extend_from_slice(quote);
    }

    /// Writes a whole row, with its line end.
    pub fn write_row<'a>(self, out: &mut Vec<u8>, cells: impl IntoIterator<Item = &'a [u8]>) {
        for (index, cell) in cells.into_iter().enumerate() {
            out.extend((index > 0).then_some(self.separator()));
            self.write(out, cell);
        }
        out.push(b'\n');
    }

    /// Finds the first `most` cells, with their quotes. Returns false if a quote is left open.
    pub fn split(self, row: &[u8], most: usize, cells: &mut Vec<Range<usize>>) -> bool {
        let find = |byte, from: usize| memchr::memchr(byte, &row[from..]).map(|at| from + at);
        let (mut start, mut is_closed) = (0, true);
        cells.clear();
        while start <= row.len() && cells.len() < most {
            let text = start + row[start..].iter().take_while(|&&it| it == b' ').count();
            let closing = match (self, row.get(text)) {
                (Self::Log, None) => break,
                (Self::Log, Some(b'[')) => find(b']', text),
                (_, Some(b'"')) => {
                    let closing = self.closing_quote(row, text + 1);
                    is_closed &= closing.is_some();
                    closing
                }
                _ => None,
            };
            let end = find(self.separator(), closing.unwrap_or(text)).unwrap_or(row.len());
            cells.push(text..end);
            start = end + 1;
        }
        is_closed
    }

    fn closing_quote(self, row: &[u8], mut at: usize) -> Option<usize> {
        loop {
            at += memchr::memchr2(b'"', b'\\', row.get(at..)?)?;
            at += match (self, &row[at..]) {
                (Self::Log, [b'\\', ..]) | (Self::Csv(_) | Self::Tsv, [b'"', b'"', ..]) => 2,
                (_, [b'"', ..]) => return Some(at),
                _ => 1,
            };
        }
    }
}

/// A cell from [`Dialect::split`], without its quotes and the spaces around it.
pub fn unquoted(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inner @ .., b'"'] => inner.trim_ascii(),
        plain => plain,
    }
}

/// Whether a cell is in quotes, with each quote inside it doubled.
pub fn is_well_quoted(cell: &[u8]) -> bool {
    let [b'"', inner @ .., b'"'] = cell.trim_ascii() else {
        return false;
    };
    inner
        .split(|&byte| byte != b'"')
        .all(|quotes| quotes.len().is_multiple_of(2))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(dialect: Dialect, cells: &[&str]) -> String {
        let mut out = Vec::new();
        dialect.write_row(&mut out, cells.iter().map(|cell| cell.as_bytes()));
        String::from_utf8(out).unwrap()
    }

    fn cells(dialect: Dialect, row: &str) -> Vec<&str> {
        let mut cells = Vec::new();
        assert!(dialect.split(row.as_bytes(), usize::MAX, &mut cells));
        cells.into_iter().map(|cell| &row[cell]).collect()
    }

    #[test]
    fn a_value_never_becomes_a_formula_or_another_cell() {
        let values = ["=1+1", " @x", "-2+3", "-33.9", "", "a,\"b\"", "c\t\n\\"];
        assert_eq!(
            written(Dialect::Csv(b','), &values),
            "\"'=1+1\",\"' @x\",\"'-2+3\",-33.9,,\"a,\"\"b\"\"\",\"c\t\n\\\"\n"
        );
        assert_eq!(
            written(Dialect::Tsv, &values),
            "'=1+1\t' @x\t'-2+3\t-33.9\t\ta,\"b\"\tc\\t\\n\\\\\n"
        );
        assert_eq!(
            written(Dialect::Log, &values[4..]),
            concat!(r#""-" "a,\"b\"" "c\t\n\\""#, "\n")
        );
    }

    #[test]
    fn quotes_and_brackets_hold_a_cell_together() {
        assert_eq!(
            cells(Dialect::Csv(b';'), r#"a"b;"c;""d\"; ;"#),
            [r#"a"b"#, r#""c;""d\""#, "", ""]
        );
        assert_eq!(
            cells(Dialect::Log, r#" [::1]:80  [4/Jan +0] "GET \" /" - "#),
            ["[::1]:80", "[4/Jan +0]", r#""GET \" /""#, "-"]
        );
        assert!(!Dialect::Csv(b',').split(b"a,\"b", usize::MAX, &mut Vec::new()));
    }
}
