//! The fewest disjoint CIDRs that cover some ranges.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use bloomrange_iptable::{Family, Range};

/// `ranges` must be in order of their first address, IPv4 first, as a table gives them.
pub fn cover(ranges: impl Iterator<Item = Range>) -> impl Iterator<Item = (IpAddr, u32)> {
    let mut ranges = ranges.peekable();
    let unions = std::iter::from_fn(move || {
        let start = ranges.next()?;
        let mut last = start.last_bits();
        while let Some(next) = ranges.next_if(|next| {
            next.family() == start.family() && next.first_bits() <= last.saturating_add(1)
        }) {
            last = last.max(next.last_bits());
        }
        Some(blocks(start.family(), start.first_bits(), last))
    });
    unions.flatten()
}

/// Each block is the largest that is aligned at its start and does not pass `last`.
fn blocks(family: Family, first: u128, last: u128) -> impl Iterator<Item = (IpAddr, u32)> {
    let mut next = Some(first);
    std::iter::from_fn(move || {
        let first = next.filter(|&first| first <= last)?;
        let fitting = (last - first).checked_add(1).map_or(128, u128::ilog2);
        let host_bits = fitting.min(first.trailing_zeros());
        next = 1u128
            .checked_shl(host_bits)
            .and_then(|size| first.checked_add(size));
        let network = match family {
            Family::V4 => Ipv4Addr::from_bits(first as u32).into(),
            Family::V6 => Ipv6Addr::from_bits(first).into(),
        };
        Some((network, family.width() - host_bits))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_of_each_family_are_covered() {
        let covered = |ranges: &[&str]| -> Vec<String> {
            let cidrs = cover(ranges.iter().map(|range| range.parse().unwrap()));
            cidrs.map(|(ip, prefix)| format!("{ip}/{prefix}")).collect()
        };
        let halves = ["0.0.0.0/1", "128.0.0.0/1", "::/1", "8000::/1", "ffff::/16"];
        assert_eq!(covered(&halves), ["0.0.0.0/0", "::/0"]);
        assert_eq!(
            covered(&["255.255.255.255", "::"]),
            ["255.255.255.255/32", "::/128"]
        );
    }

    #[test]
    fn random_ranges_give_exactly_the_largest_blocks_that_they_fill() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut range = || {
                let first = random.u32(..200);
                Range::v4(first, first + random.u32(..56)).unwrap()
            };
            let mut ranges = [(); 6].map(|()| range());
            ranges.sort();
            let is_full = |first: u32, bits: u32| {
                let held = |bits| {
                    ranges
                        .iter()
                        .any(|it| it.overlaps(Range::v4(bits, bits).unwrap()))
                };
                (first >> bits << bits..).take(1 << bits).all(held)
            };
            let blocks = (0..256u32).flat_map(|first| (0..=8).map(move |bits| (first, bits)));
            let expected = blocks
                .filter(|&(first, bits)| first.trailing_zeros() >= bits)
                .filter(|&(first, bits)| is_full(first, bits) && !is_full(first, bits + 1))
                .map(|(first, bits)| (IpAddr::from(Ipv4Addr::from_bits(first)), 32 - bits));
            assert!(cover(ranges.into_iter()).eq(expected), "{ranges:?}");
        }
    }
}
