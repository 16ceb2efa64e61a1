//! Tor's IPv4 table of countries.

use bloomrange_iptable::{Family, Range, Spelling};

use super::checked::Checked;
use super::lookups::{self, against};
use super::recipe;
use super::tables::{entries, fetch, load, used_memory, warm_server};
use crate::report::{Ceiling, Report};

/// Each range with its country, or `None` after a note.
pub fn rows(report: &Report) -> Option<Vec<(Range, String, Option<u64>)>> {
    let text = std::fs::read_to_string("/usr/share/tor/geoip")
        .inspect_err(|_| report.skip("the rows on Tor's table need Debian's tor-geoipdb"))
        .ok()?;
    let row = |line: &str| {
        let cells: Vec<_> = line.split(',').collect();
        let range = Range::parse_bounds(cells[0].as_bytes(), cells[1].as_bytes(), Spelling::FILE);
        (range.unwrap(), cells[2].to_owned(), None)
    };
    Some(
        text.lines()
            .filter(|line| !line.starts_with('#'))
            .map(row)
            .collect(),
    )
}

pub fn run(report: &mut Report) {
    let Some(mut rows) = rows(report) else { return };
    let ours = warm_server();
    let empty = used_memory(&ours);
    load(&ours, "t", rows.iter().cloned());
    let loaded = used_memory(&ours);
    fastrand::Rng::with_seed(1).shuffle(&mut rows);
    let mut sets = Checked::default();
    for (range, country, _) in &rows {
        sets.push(
            &[
                "IPRANGE.SET",
                "u",
                &range.to_string(),
                "FIELDS",
                "v",
                country,
            ],
            b":1\r\n",
        );
    }
    sets.time(&ours);
    let one_by_one = used_memory(&ours) - loaded;

    let stored = fetch(&ours, "t");
    let entries = entries(&stored, Family::V4);
    let (peer, peer_bytes) = recipe::load(&entries);
    let [theirs, whole, field, mget, bulk, floor] = lookups::time(
        &entries,
        [
            &|probes| recipe::get(&peer, probes, &["v"]),
            &|probes| lookups::whole_records(&ours, probes),
            &|probes| lookups::get(&ours, probes, &["v"]),
            &|probes| lookups::mget(&ours, probes, &["v"]),
            &|probes| lookups::bulk(&ours, probes, &["v"]),
            &|probes| lookups::on_missing_key(&ours, probes),
        ],
    );
    for (work, ours, target) in [
        ("IPRANGE.GET, Tor IPv4", whole, Some(4.0)),
        ("IPRANGE.GET with FIELDS, Tor IPv4", field, Some(4.0)),
        ("IPRANGE.MGET of 100, one field, Tor IPv4", mget, Some(20.0)),
        ("IPRANGE.BULKGET, one field, Tor IPv4", bulk, None),
        ("Floor: IPRANGE.GET on a missing key", floor, None),
    ] {
        let work = format!("{work}, against {}", recipe::NAME);
        report.speed(&work, "ns", &against(&ours, &theirs), target);
    }
    let each = |bytes| bytes / rows.len() as f64;
    for (how, bytes, most) in [
        ("loaded", loaded - empty, 14.0),
        ("set in random order", one_by_one, 20.0),
    ] {
        let (work, most) = (
            format!("Memory a range, Tor IPv4, {how}"),
            Ceiling::Amount(most),
        );
        report.memory(&work, "B", each(bytes), Some(each(peer_bytes)), most);
    }
}
