//! Tor's tables, from Debian's tor-geoipdb, where they are installed.

use std::fs;
use std::net::IpAddr;

use bloomrange_iptable::{Address, Family, Range, Spelling};
use bloomrange_testkit::Server;

use crate::support::build;

fn read(path: &str) -> Option<Vec<(Range, String)>> {
    let row = |line: &str| {
        let cells: Vec<_> = line.split(',').collect();
        let range = Range::parse_bounds(cells[0].as_bytes(), cells[1].as_bytes(), Spelling::FILE);
        (range.unwrap(), cells[2].to_owned())
    };
    Some(
        fs::read_to_string(path)
            .ok()?
            .lines()
            .filter(|line| !line.starts_with('#'))
            .map(row)
            .collect(),
    )
}

#[test]
#[ignore = "needs Debian's tor-geoipdb"]
fn both_ends_of_every_range_and_gap_in_tor_geoipdb_answer_correctly() {
    let [v4, v6] =
        ["/usr/share/tor/geoip", "/usr/share/tor/geoip6"].map(|path| read(path).unwrap());
    let rows = [v4, v6].concat();
    assert!(rows.len() > 100_000 && rows.is_sorted());
    let server = Server::start();
    let client = &mut server.client();
    client.load_chunks(
        "IPRANGE",
        "t",
        &build(rows.iter().map(|(range, v)| (*range, v.clone(), None))),
    );
    client.run("DEBUG RELOAD");

    let mut probes: Vec<(IpAddr, Option<&(Range, String)>)> = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let range = row.0;
        probes.extend([(range.first(), Some(row)), (range.last(), Some(row))]);
        for (bits, neighbour) in [
            (range.first_bits().wrapping_sub(1), index.wrapping_sub(1)),
            (range.last_bits().wrapping_add(1), index + 1),
        ] {
            let address = match range.family() {
                Family::V4 => Address::v4(bits as u32),
                Family::V6 => Address::v6(bits),
            };
            if !rows
                .get(neighbour)
                .is_some_and(|(other, _)| other.contains(address))
            {
                probes.push((address.into(), None));
            }
        }
    }
    assert!(probes.len() > 2 * rows.len() + 1000);
    for probes in probes.chunks(5000) {
        let addresses: Vec<_> = probes
            .iter()
            .map(|(address, _)| address.to_string())
            .collect();
        let found: Vec<Option<Vec<String>>> =
            client.get_with("IPRANGE.MGET t", (addresses, "FIELDS", "range", "v"));
        let expected = probes.iter().map(|(_, row)| {
            row.map(|(range, v)| vec![format!("{}-{}", range.first(), range.last()), v.clone()])
        });
        assert_eq!(found, Vec::from_iter(expected));
    }
}
