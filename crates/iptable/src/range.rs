//! A range of addresses of one family, both ends included.

use std::net::IpAddr;

use crate::address::{Address, Family, mapped_v4};
use crate::parse_error::ParseError;

/// Ordered by family (IPv4 first), then first address, then last. Shown as `first-last`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(Rust, packed(8))] // The alignment that the server's allocator gives.
pub struct Range {
    family: Family,
    first: u128,
    last: u128,
}

impl Range {
    pub fn v4(first: u32, last: u32) -> Result<Self, ParseError> {
        Self::from_bits(Family::V4, first.into(), last.into())
    }

    /// A range strictly inside `::ffff:0:0/96` becomes IPv4. That block itself stays IPv6:
    /// bogon lists name it, and do not mean to ban all of IPv4.
    pub fn v6(first: u128, last: u128) -> Result<Self, ParseError> {
        Self::from_bits(Family::V6, first, last)
    }

    /// [`Range::v4`] or [`Range::v6`], for code that serves both.
    #[inline]
    pub fn from_bits(family: Family, first: u128, last: u128) -> Result<Self, ParseError> {
        if first > last {
            return Err(ParseError::Reversed);
        }
        if last > family.highest() {
            return Err(ParseError::NumberTooLarge);
        }
        Ok(match (mapped_v4(first), mapped_v4(last)) {
            (Some(first), Some(last)) if (first, last) != (0, u32::MAX) => {
                Self::unchecked(Family::V4, first.into(), last.into())
            }
            _ => Self::unchecked(family, first, last),
        })
    }

    /// For bounds that were taken from a `Range`.
    pub(crate) const fn unchecked(family: Family, first: u128, last: u128) -> Self {
        Self {
            family,
            first,
            last,
        }
    }

    /// The range between two bounds as they were written.
    #[inline]
    pub fn new(first: IpAddr, last: IpAddr) -> Result<Self, ParseError> {
        if let (IpAddr::V6(first), IpAddr::V6(last)) = (first, last) {
            return Self::v6(first.to_bits(), last.to_bits());
        }
        let (first, last) = (Address::from(first), Address::from(last));
        if first.family() != last.family() {
            return Err(ParseError::MixedFamilies);
        }
        Self::from_bits(Family::V4, first.bits(), last.bits())
    }

    /// The network of `prefix` bits around `ip`. Host bits are masked.
    ///
    /// `::ffff:192.0.2.1/64` is an error. Whoever writes it means that IPv4 client, and the network
    /// would be `::/64`, which holds no IPv4 address.
    #[inline]
    pub fn cidr(ip: IpAddr, prefix: u8) -> Result<Self, ParseError> {
        if let IpAddr::V6(ip) = ip
            && let Some(v4) = mapped_v4(ip.to_bits())
            && (prefix < 96 || (prefix == 96 && v4 != 0))
        {
            return Err(ParseError::PrefixOnMapped);
        }
        Self::masked(ip, prefix)
    }

    #[inline]
    pub(crate) fn masked(ip: IpAddr, prefix: u8) -> Result<Self, ParseError> {
        let (family, bits) = match ip {
            IpAddr::V4(ip) => (Family::V4, ip.to_bits().into()),
            IpAddr::V6(ip) => (Family::V6, ip.to_bits()),
        };
        if u32::from(prefix) > family.width() {
            return Err(ParseError::BadPrefix);
        }
        let host = family.highest().checked_shr(prefix.into()).unwrap_or(0);
        Self::from_bits(family, bits & !host, bits | host)
    }

    pub const fn family(self) -> Family {
        self.family
    }

    pub fn first(self) -> IpAddr {
        self.family.ip(self.first)
    }

    pub fn last(self) -> IpAddr {
        self.family.ip(self.last)
    }

    pub const fn first_bits(self) -> u128 {
        self.first
    }

    pub const fn last_bits(self) -> u128 {
        self.last
    }

    pub fn contains(self, address: Address) -> bool {
        self.family == address.family() && (self.first..=self.last).contains(&address.bits())
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.family == other.family && self.first <= other.last && other.first <= self.last
    }
}

impl From<Address> for Range {
    fn from(address: Address) -> Self {
        Self::unchecked(address.family(), address.bits(), address.bits())
    }
}
