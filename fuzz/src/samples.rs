//! Small values of each kind, for the targets to start from.

use bloomrange_bloom::{Filter, Kind, Span, Spec, Unlimited, When};
use bloomrange_iptable::{Limits, Table};

use crate::iprange::value::Ranges;

pub const NOW: u64 = 1_700_000_000_000;

pub const SPEC: Spec = Spec {
    error_rate: 0.01,
    capacity: 8,
    expansion: 2,
    scaling: true,
    kind: Kind::Blocked,
};

pub fn filters() -> Vec<Filter> {
    let window = Kind::Window(Span {
        seconds: 4,
        slices: 2,
    });
    let mut filters = Vec::new();
    for kind in [Kind::Blocked, Kind::Classic, window] {
        for count in [0, 1, 30_u64] {
            let mut filter = Filter::new(Spec { kind, ..SPEC }, &Unlimited).unwrap();
            for item in 0..count {
                let at = NOW - 100 * (count - item);
                let when = When { at, now: at };
                filter.add(&[item.to_le_bytes()], when, &Unlimited, &mut [false]);
            }
            filters.push(filter);
        }
    }
    filters
}

pub const RANGES: [&str; 8] = [
    "10.0.0.0/8",
    "10.1.0.0/16",
    "10.1.2.3",
    "11.0.0.0-11.0.0.77",
    "255.255.255.255",
    "::/0",
    "2001:db8::/32",
    "2001:db8::1-2001:db8::ff",
];

pub fn tables() -> Vec<Ranges> {
    let table = |count| {
        let mut table = Table::default();
        for (index, range) in RANGES.iter().take(count).enumerate() {
            let expiry = (index % 3 == 1).then_some(NOW + index as u64 - 4);
            let fields = [(&b"country"[..], &b"FR"[..]), (b"city", b"Lyon")];
            let (range, fields) = (range.parse().unwrap(), &fields[..index % 3]);
            table
                .set(range, expiry, fields, 0, &Limits::CLIENT)
                .unwrap();
        }
        Ranges(table.into())
    };
    [1, 3, RANGES.len()].map(table).into()
}
