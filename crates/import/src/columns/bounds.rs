//! Which columns of a row hold its range, and reading it from them.

use std::net::IpAddr;

use bloomrange_iptable::{Address, ParseError, Range, Spelling};

use crate::show::quoted;
use crate::text::Row;
use crate::text::notation::{Span, WIDE, is_number, netmask_length, number, parse_span};

/// The positions of the cells that give a range.
#[derive(Clone, Copy, PartialEq)]
pub enum Bounds {
    /// An address, a CIDR or `first-last`.
    Range(usize),
    StartEnd(usize, usize),
    /// An address, and a netmask or a prefix length.
    Masked(usize, usize),
    /// An address, and a count of addresses for IPv4 or a prefix length for IPv6.
    Sized(usize, usize),
}

impl Bounds {
    pub fn first_column(self) -> usize {
        self.columns()[0]
    }

    pub fn columns(self) -> [usize; 2] {
        match self {
            Self::Range(only) => [only, only],
            Self::StartEnd(a, b) | Self::Masked(a, b) | Self::Sized(a, b) => [a, b],
        }
    }

    #[inline]
    fn cells(self, row: &impl Row) -> [&[u8]; 2] {
        let [first, second] = self.columns();
        [row.cell(first), row.cell(second)]
    }

    /// The row's range, or the cause for which it has none.
    #[inline]
    pub fn read(self, row: &impl Row) -> Result<Span, String> {
        let [first, second] = self.cells(row);
        self.parse(first, second).map_err(|error| match self {
            _ if first.is_empty() => "the row has no address".to_owned(),
            Self::Range(_) => format!("{}: {error}", quoted(first)),
            _ if second.is_empty() => format!("the range from {} has no end", quoted(first)),
            _ => format!("{} and {}: {error}", quoted(first), quoted(second)),
        })
    }

    /// Whether the cells are written as a range, be it a reversed one.
    pub fn fits(self, row: &impl Row) -> bool {
        let [first, second] = self.cells(row);
        matches!(self.parse(first, second), Ok(_) | Err(ParseError::Reversed))
    }

    /// Whether a column repeats the range or one of its ends, in every row where both can be read.
    pub fn is_repeated_in<R: Row>(self, column: usize, rows: &[R]) -> bool {
        let mut repeats = rows.iter().filter_map(|row| {
            let range = self.read(row).ok()?.alone();
            let other = Self::Range(column).read(row).ok()?.alone();
            let ends = [range.first(), range.last()].map(|end| Address::from(end).into());
            Some(other == range || ends.contains(&other))
        });
        repeats.next() == Some(true) && repeats.all(|repeated| repeated)
    }

    #[inline]
    fn parse(self, first: &[u8], second: &[u8]) -> Result<Span, ParseError> {
        let start = || match Address::parse(first, Spelling::FILE) {
            Err(ParseError::NumberTooLarge) => Address::parse(first, WIDE),
            start => start,
        };
        let range = match self {
            Self::Range(_) => return parse_span(first),
            Self::StartEnd(..) if is_number(first) && is_number(second) => {
                return Range::parse_bounds(first, second, WIDE).map(Span::Decimals);
            }
            Self::StartEnd(..) => Range::parse_bounds(first, second, Spelling::FILE),
            Self::Masked(..) => masked(start()?.into(), second),
            Self::Sized(..) => match start()?.into() {
                IpAddr::V4(start) => sized(start.to_bits(), second),
                start => masked(start, second),
            },
        };
        range.map(Span::Addresses)
    }
}

fn masked(start: IpAddr, mask: &[u8]) -> Result<Range, ParseError> {
    let mask = mask.strip_prefix(b"/").unwrap_or(mask);
    let prefix = number(mask).or_else(|| netmask_length(mask));
    Range::cidr(start, prefix.ok_or(ParseError::BadPrefix)?)
}

fn sized(start: u32, count: &[u8]) -> Result<Range, ParseError> {
    let more = number::<u32>(count).and_then(|count| count.checked_sub(1));
    let last = start.checked_add(more.ok_or(ParseError::NotAnAddress)?);
    Range::v4(start, last.ok_or(ParseError::NumberTooLarge)?)
}
