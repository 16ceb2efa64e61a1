//! Which columns of a row hold its range, and reading it from them.

use std::net::IpAddr;

use bloomrange_iptable::{Address, Family, ParseError, Range, Spelling};

use crate::show::quoted;

const WIDE: Spelling = Spelling::File {
    decimals: Family::V6,
};

/// A row's range. Whether bare numbers are IPv4 is known only at the end of their file.
#[derive(Clone, Copy, PartialEq)]
pub enum Span {
    Addresses(Range),
    /// Read as IPv6.
    Decimals(Range),
}

impl Span {
    /// The range where nothing else in the file bears on it.
    fn alone(self) -> Range {
        match self {
            Self::Decimals(range) => narrowed(range).unwrap_or(range),
            Self::Addresses(range) => range,
        }
    }
}

/// The same numbers as IPv4, if they fit.
pub fn narrowed(range: Range) -> Option<Range> {
    let (first, last) = (range.first_bits(), range.last_bits());
    Range::v4(first.try_into().ok()?, last.try_into().ok()?).ok()
}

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

    /// The first column alone, in a row whose second is empty.
    pub fn or_first_alone(self, row: &impl Row) -> Self {
        match self.columns() {
            [first, second] if row.cell(second).is_empty() => Self::Range(first),
            _ => self,
        }
    }

    /// The row's range, or the cause for which it has none.
    #[inline]
    pub fn read<'a>(self, cell: impl Fn(usize) -> &'a [u8]) -> Result<Span, String> {
        let [first, second] = self.columns().map(cell);
        self.parse(first, second).map_err(|error| match self {
            _ if first.is_empty() => "the row has no address".to_owned(),
            Self::Range(_) => format!("{}: {error}", quoted(first)),
            _ if second.is_empty() => format!("the range from {} has no end", quoted(first)),
            _ => format!("{} and {}: {error}", quoted(first), quoted(second)),
        })
    }

    /// Whether the cells are written as a range, be it a reversed one.
    pub fn fits<'a>(self, cell: impl Fn(usize) -> &'a [u8]) -> bool {
        let [first, second] = self.columns().map(cell);
        matches!(self.parse(first, second), Ok(_) | Err(ParseError::Reversed))
    }

    /// Whether a column repeats the range or one of its ends, in every row where both can be read.
    pub fn is_repeated_in<R: Row>(self, column: usize, rows: &[R]) -> bool {
        let mut repeats = rows.iter().filter_map(|row| {
            let range = self.read(|index| row.cell(index)).ok()?.alone();
            let other = Self::Range(column)
                .read(|index| row.cell(index))
                .ok()?
                .alone();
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
            Self::Range(_) if is_decimal(first) => {
                return Range::parse(first, WIDE).map(Span::Decimals);
            }
            Self::StartEnd(..) if is_number(first) && is_number(second) => {
                return Range::parse_bounds(first, second, WIDE).map(Span::Decimals);
            }
            Self::Range(_) => Range::parse(first, Spelling::FILE).or_else(|error| {
                let (start, mask) = cidr_parts(first).ok_or(error)?;
                Range::cidr(start, netmask_length(mask).ok_or(error)?)
            }),
            Self::StartEnd(..) => Range::parse_bounds(first, second, Spelling::FILE),
            Self::Masked(..) => masked(start()?.into(), second),
            Self::Sized(..) => match start()?.into() {
                IpAddr::V4(start) => counted(start.to_bits(), second),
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

/// The address before a slash, and what follows it.
pub fn cidr_parts(text: &[u8]) -> Option<(IpAddr, &[u8])> {
    let (start, mask) = text.split_at(memchr::memchr(b'/', text)?);
    let address = Address::parse(start, Spelling::FILE).ok()?;
    (!is_number(start)).then(|| (address.into(), &mask[1..]))
}

/// Whether a network of that prefix length starts at the address.
pub fn starts_network(start: IpAddr, prefix: u8) -> bool {
    Range::cidr(start, prefix).is_ok_and(|network| network.first() == start)
}

/// Where `second` can be the end or the mask of a range from `first`: whether that range is more
/// than the one address.
pub fn widens(first: &[u8], second: &[u8]) -> Option<bool> {
    let address = |cell| Address::parse(cell, Spelling::FILE).ok().map(IpAddr::from);
    let start = address(first)?;
    if let Some(prefix) = number::<u8>(second.strip_prefix(b"/").unwrap_or(second)) {
        let longest = if start.is_ipv4() { 32 } else { 128 };
        return (prefix >= 8 && starts_network(start, prefix)).then_some(prefix < longest);
    }
    let end = address(second).filter(|_| is_written_out(first) == is_written_out(second))?;
    (start.is_ipv4() == end.is_ipv4() && start <= end).then_some(start < end)
}

fn counted(start: u32, count: &[u8]) -> Result<Range, ParseError> {
    let more = number::<u32>(count).and_then(|count| count.checked_sub(1));
    let last = start.checked_add(more.ok_or(ParseError::NotAnAddress)?);
    Range::v4(start, last.ok_or(ParseError::NumberTooLarge)?)
}

/// 24 for `255.255.255.0`.
pub fn netmask_length(text: &[u8]) -> Option<u8> {
    let IpAddr::V4(mask) = Address::parse(text, Spelling::FILE).ok()?.into() else {
        return None;
    };
    let (ones, zeros) = (
        mask.to_bits().leading_ones(),
        mask.to_bits().trailing_zeros(),
    );
    (ones + zeros == 32 && !is_number(text)).then_some(ones as u8)
}

pub fn number<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

pub fn is_number(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(u8::is_ascii_digit)
}

/// A number, or two with a hyphen.
fn is_decimal(text: &[u8]) -> bool {
    let in_decimals = |byte: &u8| matches!(byte, b'0'..=b'9' | b'-' | b' ');
    text.iter().all(in_decimals)
}

/// An address or a range that is written with dots or colons, be it a reversed one.
pub fn is_written_out(text: &[u8]) -> bool {
    !is_decimal(text) && Bounds::Range(0).fits(|_| text)
}

/// Whether the cell is a CIDR or `first-last`, and so needs no second cell.
pub fn is_whole_range(cell: &[u8]) -> bool {
    cell.iter().any(|byte| b"/-".contains(byte))
}

/// Cells by position. One past the end is empty.
pub trait Row {
    fn cell(&self, index: usize) -> &[u8];
}
