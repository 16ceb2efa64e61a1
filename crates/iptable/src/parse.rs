//! Addresses and ranges from bytes, in each of their spellings. Nothing here allocates.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use wide::u8x16;

use crate::address::{Address, Family};
use crate::parse_error::ParseError::{self, NotAnAddress};
use crate::range::Range;

/// Where a text came from, which decides what it may hold besides a plain address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// Dotted IPv4, IPv6, or a decimal below 2^32. Zero padding is refused, since some software
    /// reads it as octal.
    Command,
    /// A command from an AOF or a primary. Version 0.1.0 took `::ffff:192.0.2.1/64` for `::/64`, and
    /// what it logged must still load.
    Replayed,
    /// Also what servers log: spaces around it, `a.b.c.d:port`, `[v6]`, `[v6]:port`, `%zone`.
    Lookup,
    /// Spaces around each part are dropped and zero padding is decimal. A bare number is an
    /// address of the family `decimals`, which the reader decides for the whole file.
    File { decimals: Family },
}

impl Spelling {
    /// A file whose bare numbers, if it has any, are IPv4.
    pub const FILE: Self = Self::File {
        decimals: Family::V4,
    };

    fn trim(self, text: &[u8]) -> &[u8] {
        if matches!(self, Self::Command | Self::Replayed) {
            text
        } else {
            text.trim_ascii()
        }
    }

    fn check_padding(self, padded: bool) -> Result<(), ParseError> {
        match self {
            Self::File { .. } => Ok(()),
            _ if padded => Err(ParseError::ZeroPadded),
            _ => Ok(()),
        }
    }
}

impl Address {
    #[inline(always)]
    pub fn parse(text: &[u8], spelling: Spelling) -> Result<Self, ParseError> {
        match dotted(text, spelling) {
            Ok(ip) => Ok(Self::v4(ip.to_bits())),
            Err(_) => rarer_bound(text, spelling).map(Self::from),
        }
    }
}

impl Range {
    /// An address, a CIDR, or `first-last`.
    pub fn parse(text: &[u8], spelling: Spelling) -> Result<Self, ParseError> {
        // A ban is most often one IPv4 address.
        if let Ok(ip) = dotted(text, spelling) {
            return Ok(Address::v4(ip.to_bits()).into());
        }
        if let Some((first, last)) = split_once(text, b'-') {
            return Self::parse_bounds(first, last, spelling);
        }
        let Some((network, prefix)) = split_once(text, b'/') else {
            return Address::parse(text, spelling).map(Self::from);
        };
        let ip = bound(network, spelling)?;
        // People write 10/8 for 10.0.0.0/8. As a number it would silently be 0.0.0.0/8.
        if all_digits(spelling.trim(network)) {
            return Err(ParseError::PrefixOnNumber);
        }
        let prefix = decimal(spelling.trim(prefix)).and_then(|prefix| prefix.try_into().ok());
        let prefix = prefix.ok_or(ParseError::BadPrefix)?;
        match spelling {
            Spelling::Replayed => Self::masked(ip, prefix),
            _ => Self::cidr(ip, prefix),
        }
    }

    /// The range between two addresses that come apart, as in two columns.
    pub fn parse_bounds(first: &[u8], last: &[u8], spelling: Spelling) -> Result<Self, ParseError> {
        Self::new(bound(first, spelling)?, bound(last, spelling)?)
    }
}

impl FromStr for Address {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::parse(text.as_bytes(), Spelling::Command)
    }
}

impl FromStr for Range {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::parse(text.as_bytes(), Spelling::Command)
    }
}

/// One address, in the family that it was written in.
#[inline]
fn bound(text: &[u8], spelling: Spelling) -> Result<IpAddr, ParseError> {
    match dotted(text, spelling) {
        Ok(ip) => Ok(ip.into()),
        Err(_) => rarer_bound(text, spelling),
    }
}

#[inline(never)]
fn rarer_bound(text: &[u8], spelling: Spelling) -> Result<IpAddr, ParseError> {
    let text = spelling.trim(text);
    let plain = if all_digits(text) {
        number(text, spelling)
    } else if text.contains(&b':') {
        groups(text, spelling).map(IpAddr::from)
    } else {
        dotted(text, spelling).map(IpAddr::from)
    };
    match plain {
        Err(NotAnAddress) if spelling == Spelling::Lookup => logged(text),
        plain => plain,
    }
}

/// An address with a port, brackets or a zone.
fn logged(text: &[u8]) -> Result<IpAddr, ParseError> {
    let (host, port) = match text {
        [b'[', rest @ ..] => match split_once(rest, b']').ok_or(NotAnAddress)? {
            (host, []) => (zoned(host)?.into(), None),
            (host, [b':', port @ ..]) => (zoned(host)?.into(), Some(port)),
            _ => return Err(NotAnAddress),
        },
        _ if text.contains(&b'%') => (zoned(text)?.into(), None),
        _ => {
            let mut parts = text.rsplitn(2, |&byte| byte == b':');
            let (port, host) = (parts.next(), parts.next().ok_or(NotAnAddress)?);
            // Without brackets, only a dotted ending shows where the address stops.
            match (host.contains(&b':'), host.contains(&b'.')) {
                (true, true) => (groups(host, Spelling::Lookup)?.into(), port),
                _ => (dotted(host, Spelling::Lookup)?.into(), port),
            }
        }
    };
    match port.map(decimal) {
        None | Some(Some(0..=65535)) => Ok(host),
        Some(_) => Err(ParseError::BadPort),
    }
}

fn zoned(text: &[u8]) -> Result<Ipv6Addr, ParseError> {
    match split_once(text, b'%') {
        None => groups(text, Spelling::Lookup),
        Some((host, zone)) if is_interface(zone) => groups(host, Spelling::Lookup),
        Some(_) => Err(NotAnAddress),
    }
}

/// A zone is one name or number. Anything more, such as a second address, must not pass unread.
fn is_interface(zone: &[u8]) -> bool {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"-._~@:".contains(byte);
    !zone.is_empty() && zone.iter().all(is_in_name)
}

fn number(digits: &[u8], spelling: Spelling) -> Result<IpAddr, ParseError> {
    spelling.check_padding(matches!(digits, [b'0', _, ..]))?;
    let family = match spelling {
        Spelling::File { decimals } => decimals,
        _ => Family::V4,
    };
    let bits = decimal(digits).filter(|&bits| bits <= family.highest());
    bits.map(|bits| family.ip(bits))
        .ok_or(ParseError::NumberTooLarge)
}

/// Works on the whole text at once, since a branch on each octet's length would mispredict half the
/// time. Bit `n` of a mask stands for byte `n`.
#[inline(always)]
fn dotted(text: &[u8], spelling: Spelling) -> Result<Ipv4Addr, ParseError> {
    let bytes = short_text(text).ok_or(NotAnAddress)?.to_le_bytes();
    let (vector, end) = (u8x16::from_array(bytes), 1u32 << text.len());
    let values = vector - u8x16::splat(b'0');
    let digits = values.min(u8x16::splat(9)).simd_eq(values).to_bitmask();
    let [dots, zeros] = [b'.', b'0'].map(|byte| vector.simd_eq(u8x16::splat(byte)).to_bitmask());
    let starts = dots << 1 | 1;
    let is_too_long = digits & digits >> 1 & digits >> 2 & digits >> 3 != 0;
    if (digits | dots != end - 1) | (starts & !digits != 0) | is_too_long {
        return Err(NotAnAddress);
    }
    let (mut ends, mut start, mut bits, mut all) = (dots | end, 0u32, 0, 0);
    let mut last_end = 0;
    for _ in 0..4 {
        last_end = ends;
        let stop = ends.trailing_zeros();
        // An octet starts at byte 12 at the latest.
        let word = bytes[start.min(12) as usize..].first_chunk().copied();
        let word = word.map_or(0, u32::from_le_bytes) & 0x0f0f_0f0f;
        let aligned = word.wrapping_shl(start.wrapping_sub(stop).wrapping_mul(8));
        let [_, hundreds, tens, ones] = aligned.to_le_bytes().map(u32::from);
        let octet = hundreds * 100 + tens * 10 + ones;
        (bits, all) = (bits << 8 | octet, all | octet);
        (ends, start) = (ends & ends.wrapping_sub(1), stop + 1);
    }
    if last_end != end || all > 255 {
        return Err(NotAnAddress);
    }
    let padded = starts & zeros & digits >> 1 != 0;
    spelling
        .check_padding(padded)
        .map(|()| Ipv4Addr::from_bits(bits))
}

/// Seven to fifteen bytes as a little-endian number.
#[inline(always)]
fn short_text(text: &[u8]) -> Option<u128> {
    match *text {
        [a, b, c, d, e, f, g] => Some(u64::from_le_bytes([a, b, c, d, e, f, g, 0]).into()),
        _ if text.len() > 15 => None,
        _ => {
            let (head, tail) = (
                u64::from_le_bytes(*text.first_chunk()?),
                u64::from_le_bytes(*text.last_chunk()?),
            );
            Some(u128::from(head) | u128::from(tail) << (8 * (text.len() - 8)))
        }
    }
}

fn groups(text: &[u8], spelling: Spelling) -> Result<Ipv6Addr, ParseError> {
    // `before` holds the groups ahead of a `::` and their count, once one is seen.
    let (mut rest, mut before) = match text {
        [b':', b':', rest @ ..] => (rest, Some((0, 0))),
        _ => (text, None),
    };
    let (mut bits, mut count) = (0u128, 0);
    while !rest.is_empty() && count < 8 {
        let (group, after) = hex_group(rest).ok_or(NotAnAddress)?;
        if let [b'.', ..] = after {
            bits = bits << 32 | u128::from(dotted(rest, spelling)?.to_bits());
            (count, rest) = (count + 2, &[]);
            break;
        }
        (bits, count) = (bits << 16 | u128::from(group), count + 1);
        rest = match after {
            [] => after,
            [b':', b':', after @ ..] if before.is_none() => {
                before = Some((std::mem::take(&mut bits), count));
                after
            }
            [b':', after @ ..] if !after.is_empty() => after,
            _ => return Err(NotAnAddress),
        };
    }
    match (before, count, rest) {
        (None, 8, []) => Ok(Ipv6Addr::from_bits(bits)),
        (Some((head, head_count)), 0..8, []) => Ok(Ipv6Addr::from_bits(
            u128::unbounded_shl(head, 128 - 16 * head_count) | bits,
        )),
        _ => Err(NotAnAddress),
    }
}

/// One to four hex digits, and what follows them. Like [`dotted`], it works on a whole word.
#[inline(always)]
fn hex_group(text: &[u8]) -> Option<(u32, &[u8])> {
    const ONES: u32 = 0x0101_0101;
    let word = match *text {
        [a, b, c, d, ..] => u32::from_be_bytes([a, b, c, d]),
        _ => {
            (text.iter().zip([24, 16, 8])).fold(0, |word, (&byte, at)| word | u32::from(byte) << at)
        }
    };
    // Each byte's top bit says whether it lies in the span. Bytes above 127 are ruled out below.
    let between = |word: u32, low: u8, high: u8| {
        (word + ONES * u32::from(0x80 - low)) & !(word + ONES * u32::from(0x7f - high))
    };
    let ascii = word & (ONES * 0x7f);
    let is_hex = between(ascii, b'0', b'9') | between(ascii | (ONES * 0x20), b'a', b'f');
    let len = ((!is_hex | word) & (ONES * 0x80)).leading_zeros() / 8;
    // Letters have bit 6 set, and their low half is nine less than their value.
    let nibbles = ((word & (ONES * 15)) + (word >> 6 & ONES) * 9) & (ONES * 15);
    let bytes = (nibbles >> 4 | nibbles) & 0x00ff_00ff;
    let group = ((bytes >> 8 | bytes) & 0xffff) >> (16 - 4 * len);
    (len > 0).then(|| (group, &text[len as usize..]))
}

fn all_digits(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(u8::is_ascii_digit)
}

fn decimal(text: &[u8]) -> Option<u128> {
    if !all_digits(text) {
        return None;
    }
    // Nineteen digits cannot overflow 64 bits, where multiplying is cheaper.
    let (head, tail) = text.split_at(text.len().min(19));
    let head = head
        .iter()
        .fold(0u64, |sum, byte| sum * 10 + u64::from(byte - b'0'));
    tail.iter().try_fold(u128::from(head), |sum, byte| {
        sum.checked_mul(10)?.checked_add((byte - b'0').into())
    })
}

fn split_once(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let mut parts = text.splitn(2, |&byte| byte == separator);
    parts.next().zip(parts.next())
}
