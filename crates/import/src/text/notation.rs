//! Ranges as people and vendors write them, and what a cell's spelling says about it.

use std::net::{IpAddr, Ipv4Addr};

use bloomrange_iptable::{Address, Family, ParseError, Range, Spelling};

/// Reads bare numbers as IPv6, in which all of them fit.
pub const WIDE: Spelling = Spelling::File {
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
    pub fn alone(self) -> Range {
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

/// A range that one cell gives, in any spelling.
#[inline]
pub fn parse_span(text: &[u8]) -> Result<Span, ParseError> {
    if is_decimal(text) {
        return Range::parse(text, WIDE).map(Span::Decimals);
    }
    let range = Range::parse(text, Spelling::FILE);
    let range = range.or_else(|error| rarer_range(text).ok_or(error));
    range.map(Span::Addresses)
}

/// `10.0.0.0/255.0.0.0`, `192.0.2.*`, `192.0.2.5-20`, or an address with a port.
fn rarer_range(text: &[u8]) -> Option<Range> {
    if let Some((start, mask)) = cidr_parts(text) {
        return Range::cidr(start, netmask_length(mask)?).ok();
    }
    let text = str::from_utf8(text).ok()?;
    if text.ends_with(".*") {
        let fixed = text.trim_end_matches(".*");
        let wild = (text.len() - fixed.len()) / 2;
        let start = dotted(&(fixed.to_owned() + &".0".repeat(wild)))?;
        Range::cidr(start.into(), 32 - 8 * wild as u8).ok()
    } else if let Some((first, last_octet)) = text.split_once('-') {
        let first = dotted(first)?.to_bits();
        let last_octet = last_octet.trim().parse::<u8>().ok()?;
        Range::v4(first, first & !0xff | u32::from(last_octet)).ok()
    } else {
        let has_port = is_number(text.rsplit_once(':')?.1.as_bytes());
        let address = Address::parse(text.as_bytes(), Spelling::Lookup).ok();
        address.filter(|_| has_port).map(Range::from)
    }
}

fn dotted(text: &str) -> Option<Ipv4Addr> {
    match address(text.as_bytes())? {
        IpAddr::V4(address) if text.contains('.') => Some(address),
        _ => None,
    }
}

pub fn address(text: &[u8]) -> Option<IpAddr> {
    Address::parse(text, Spelling::FILE).ok().map(IpAddr::from)
}

/// The address before a slash, and what follows it.
pub fn cidr_parts(text: &[u8]) -> Option<(IpAddr, &[u8])> {
    let (start, mask) = text.split_at(text.iter().rposition(|&byte| byte == b'/')?);
    Some((address(start).filter(|_| !is_number(start))?, &mask[1..]))
}

/// Whether a network of that prefix length starts at the address.
pub fn starts_network(start: IpAddr, prefix: u8) -> bool {
    Range::cidr(start, prefix).is_ok_and(|network| network.first() == start)
}

/// Whether a CIDR has lost the last digit of its prefix length, which makes it vast.
pub fn lacks_a_digit(cell: &[u8]) -> bool {
    cidr_parts(cell).is_some_and(|(start, prefix)| {
        let longest_cut = if start.is_ipv4() { 3 } else { 12 };
        number(prefix).is_some_and(|prefix| prefix <= longest_cut && !starts_network(start, prefix))
    })
}

/// 24 for `255.255.255.0`.
pub fn netmask_length(text: &[u8]) -> Option<u8> {
    let mask = dotted(str::from_utf8(text).ok()?)?.to_bits();
    (mask.leading_ones() + mask.trailing_zeros() == 32).then_some(mask.leading_ones() as u8)
}

pub fn number<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

pub fn is_number(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(u8::is_ascii_digit)
}

/// At least 1.0.0.0. A smaller number alone is likelier a count or an id.
pub fn is_large_number(text: &[u8]) -> bool {
    is_number(text) && (text.len(), text) >= (8, b"16777216")
}

pub fn is_small_number(text: &[u8]) -> bool {
    is_number(text) && !is_large_number(text)
}

/// A number, or two with a hyphen.
fn is_decimal(text: &[u8]) -> bool {
    let in_decimals = |byte: &u8| matches!(byte, b'0'..=b'9' | b'-' | b' ');
    text.iter().all(in_decimals)
}

/// An address or a range that is written with dots or colons, be it a reversed one.
pub fn is_written_out(text: &[u8]) -> bool {
    !is_decimal(text) && matches!(parse_span(text), Ok(_) | Err(ParseError::Reversed))
}

pub fn is_address(text: &[u8]) -> bool {
    is_written_out(text) || is_large_number(text)
}

/// Whether the text is more than one address, and so needs no second cell.
pub fn is_whole_range(text: &[u8]) -> bool {
    text.iter().any(|byte| b"/-*".contains(byte))
}

/// Whether the text starts with a mistyped address, and so is no title.
pub fn resembles_address(text: &[u8]) -> bool {
    let word = text.split(u8::is_ascii_whitespace).next();
    let word = word.unwrap_or_default();
    let count = |mark| word.iter().filter(|&&byte| byte == mark).count();
    let starts_like_address = match word.first() {
        Some(b'0'..=b'9') if count(b'.') >= 2 => true,
        Some(b'0'..=b'9' | b'a'..=b'f' | b'A'..=b'F' | b':') => count(b':') >= 2,
        _ => false,
    };
    // As in '192.0.2.1', l92.0.2.1 and [2001:db8::1].
    let parts = word.split(|&byte| byte == b'.');
    let holds_address = word.iter().any(u8::is_ascii_digit)
        && (parts.filter(|part| !part.is_empty()).count() > 3
            || word.windows(2).any(|pair| pair == b"::"));
    // As in 10/8 and 192.168/16.
    let is_short_cidr = count(b'/') == 1 && text.iter().all(|byte| matches!(byte, b'.'..=b'9'));
    starts_like_address || holds_address || is_short_cidr
}

#[cfg(test)]
mod tests {
    use super::parse_span;

    fn parsed(text: &str) -> Option<String> {
        let span = parse_span(text.as_bytes()).ok()?;
        Some(span.alone().to_string())
    }

    #[test]
    fn wildcards_short_ends_and_ports_are_read() {
        for (text, range) in [
            ("192.0.2.*", "192.0.2.0-192.0.2.255"),
            ("10.*.*.*", "10.0.0.0-10.255.255.255"),
            ("192.0.2.5 - 20", "192.0.2.5-192.0.2.20"),
            ("192.0.2.1:8080", "192.0.2.1-192.0.2.1"),
            ("[2001:db8::1]:443", "2001:db8::1-2001:db8::1"),
            ("2001:db8::1:443", "2001:db8::1:443-2001:db8::1:443"),
        ] {
            assert_eq!(parsed(text).as_deref(), Some(range), "{text}");
        }
    }

    #[test]
    fn what_is_not_one_range_is_refused() {
        for text in [
            "192.*.2.*",
            "192.0.*",
            "*.*.*.*",
            ".*.*.*.*.*",
            "192.0.2.1*",
            "192.0.2.50-20",
            "192.0.2.5-256",
            "192.0.2-3.0",
            "192.0.2.1:65536",
            "21:24:53",
        ] {
            assert_eq!(parsed(text), None, "{text}");
        }
    }
}
