//! A range as text. Every full record carries one, and `std::fmt` would cost more than the lookup.

use std::fmt;

use crate::address::{Family, mapped_v4};
use crate::range::Range;

/// Two full IPv6 addresses and a dash.
const LONGEST: usize = 39 * 2 + 1;

/// Each octet's digits, then dots.
static OCTETS: [[u8; 4]; 256] = {
    let (mut table, mut octet) = ([[0; 4]; 256], 0);
    while octet < 256 {
        let [a, b, c] = [
            b'0' + octet as u8 / 100,
            b'0' + octet as u8 / 10 % 10,
            b'0' + octet as u8 % 10,
        ];
        table[octet] = match octet {
            0..10 => [c, b'.', b'.', b'.'],
            10..100 => [b, c, b'.', b'.'],
            _ => [a, b, c, b'.'],
        };
        octet += 1;
    }
    table
};

impl Range {
    /// `first-last` without allocating, several times faster than `Display` into a `String`.
    #[inline]
    pub fn text(self) -> RangeText {
        RangeText::new(self)
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(str::from_utf8(self.text().as_bytes()).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// `first-last`, with IPv6 in the form of RFC 5952.
#[derive(Clone, Copy)]
pub struct RangeText {
    bytes: [u8; LONGEST],
    len: usize,
}

impl RangeText {
    #[inline]
    fn new(range: Range) -> Self {
        let mut text = Self {
            bytes: [0; LONGEST],
            len: 0,
        };
        text.address(range.family(), range.first_bits());
        text.push(b'-');
        text.address(range.family(), range.last_bits());
        text
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.bytes.get(..self.len).unwrap_or_default()
    }

    fn push(&mut self, byte: u8) {
        self.push_if(true, byte);
    }

    /// Without a branch, since the number of digits is unpredictable.
    fn push_if(&mut self, keep: bool, byte: u8) {
        if let Some(slot) = self.bytes.get_mut(self.len) {
            *slot = byte;
        }
        self.len += usize::from(keep);
    }

    #[inline(always)]
    fn address(&mut self, family: Family, bits: u128) {
        match (family, mapped_v4(bits)) {
            (Family::V4, _) => self.dotted(bits as u32),
            (Family::V6, Some(bits)) => {
                b"::ffff:".iter().for_each(|&byte| self.push(byte));
                self.dotted(bits);
            }
            (Family::V6, None) => self.groups(bits),
        }
    }

    #[inline(always)]
    fn dotted(&mut self, bits: u32) {
        let mut len = self.len;
        for octet in bits.to_be_bytes() {
            if let Some(place) = self.bytes.get_mut(len..len + 4) {
                place.copy_from_slice(&OCTETS[usize::from(octet)]);
            }
            len += 2 + usize::from(octet >= 10) + usize::from(octet >= 100);
        }
        self.len = len - 1;
    }

    fn groups(&mut self, bits: u128) {
        let groups = std::net::Ipv6Addr::from_bits(bits).segments();
        let zeros = longest_zeros(&groups);
        for (index, group) in groups.into_iter().enumerate() {
            if zeros.contains(&index) {
                self.push_if(index == zeros.start, b':');
                self.push_if(index == 7, b':');
                continue;
            }
            self.push_if(index > 0, b':');
            for shift in [12, 8, 4, 0] {
                let digit = b"0123456789abcdef"[usize::from(group >> shift & 15)];
                self.push_if(shift == 0 || group >> shift != 0, digit);
            }
        }
    }
}

impl AsRef<[u8]> for RangeText {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

/// The first longest run of two or more zero groups, which `::` stands for.
fn longest_zeros(groups: &[u16; 8]) -> std::ops::Range<usize> {
    let (mut longest, mut start) = (0..0, 0);
    for (index, &group) in groups.iter().enumerate() {
        if group != 0 {
            start = index + 1;
        } else if index > start && index + 1 - start > longest.len() {
            longest = start..index + 1;
        }
    }
    longest
}
