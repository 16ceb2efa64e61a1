//! One IP address.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// IPv4 or IPv6. A table keeps the two apart, and IPv4 sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Family {
    V4,
    V6,
}

impl Family {
    pub const BOTH: [Self; 2] = [Self::V4, Self::V6];

    /// The length of an address in bits.
    pub const fn width(self) -> u32 {
        match self {
            Self::V4 => 32,
            Self::V6 => 128,
        }
    }

    /// The highest address, as a number.
    pub const fn highest(self) -> u128 {
        u128::MAX >> (128 - self.width())
    }

    pub(crate) fn ip(self, bits: u128) -> IpAddr {
        match self {
            Self::V4 => Ipv4Addr::from_bits(bits as u32).into(),
            Self::V6 => Ipv6Addr::from_bits(bits).into(),
        }
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::V4 => "IPv4",
            Self::V6 => "IPv6",
        })
    }
}

/// An address to look up. `::ffff:a.b.c.d` is always held as the IPv4 address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(Rust, packed(8))] // The alignment that the server's allocator gives.
pub struct Address {
    family: Family,
    bits: u128,
}

impl Address {
    pub const fn v4(bits: u32) -> Self {
        Self {
            family: Family::V4,
            bits: bits as u128,
        }
    }

    pub const fn v6(bits: u128) -> Self {
        match mapped_v4(bits) {
            Some(bits) => Self::v4(bits),
            None => Self {
                family: Family::V6,
                bits,
            },
        }
    }

    pub const fn family(self) -> Family {
        self.family
    }

    /// The address as a number, below 2^32 for IPv4.
    pub const fn bits(self) -> u128 {
        self.bits
    }
}

/// The IPv4 address that an address in `::ffff:0:0/96` stands for.
pub(crate) const fn mapped_v4(bits: u128) -> Option<u32> {
    if bits >> 32 == 0xffff {
        Some(bits as u32)
    } else {
        None
    }
}

impl From<IpAddr> for Address {
    fn from(ip: IpAddr) -> Self {
        match ip {
            IpAddr::V4(ip) => Self::v4(ip.to_bits()),
            IpAddr::V6(ip) => Self::v6(ip.to_bits()),
        }
    }
}

impl From<Address> for IpAddr {
    fn from(address: Address) -> Self {
        address.family.ip(address.bits)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        IpAddr::from(*self).fmt(f)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
