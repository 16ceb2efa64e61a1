//! A gateway's seven tables: an allowlist, bans, three feeds, countries and networks' owners.

use bloomrange_iptable::{Family, Range};
use bloomrange_testkit::{Server, now};

use super::checked::{Checked, Found};
use super::lookups::{self, Probe, against, values};
use super::tables::{ban_life, banned, entries, fetch, load, scatter};
use crate::report::Report;

const KEYS: [&str; 7] = [
    "allow", "bans", "drop", "proxies", "scanners", "country", "asn",
];

/// Every address has a country and an owner. Few are on the other lists, as in real traffic.
pub fn run(report: &mut Report) {
    let Some(countries) = super::tor::rows(report) else {
        return;
    };
    let (server, now) = (Server::start(), now());
    for (key, count, prefix) in [
        ("allow", 200, 24),
        ("drop", 2000, 20),
        ("proxies", 50_000, 24),
        ("scanners", 200_000, 32),
    ] {
        let network = |n: u32| Range::cidr(banned(!n).into(), prefix).unwrap();
        load(
            &server,
            key,
            (0..count).map(|n| (network(n), key.to_owned(), None)),
        );
    }
    let ban = |n| {
        (
            banned(n).into(),
            "abuse".to_owned(),
            Some(now + ban_life(n)),
        )
    };
    load(&server, "bans", (0..500_000).map(ban));
    let owner =
        |(n, row): (u32, &(Range, _, _))| (row.0, format!("AS{}", scatter(n, 32) % 70_000), None);
    load(&server, "asn", (0..).zip(&countries).map(owner));
    load(&server, "country", countries.into_iter());

    let tables = KEYS.map(|key| fetch(&server, key));
    let answers = |probe: &Probe<'_>| -> [Found<&[u8]>; 7] {
        let entries = tables
            .each_ref()
            .map(|t| t.table().unwrap().get(probe.address, now));
        entries.map(|entry| Some(values(&entry?, &["v"])))
    };
    let together: lookups::Way<'_> = &|probes| {
        let mut work = Checked::default();
        for probe in probes {
            let address = probe.address.to_string();
            let words = [
                &["IPRANGE.GETIN", &address, "7"],
                &KEYS[..],
                &["FIELDS", "v"],
            ]
            .concat();
            work.push(&words, b"*7\r\n");
            answers(probe).iter().for_each(|found| work.expect(found));
        }
        work.time(&server)
    };
    let apart: lookups::Way<'_> = &|probes| {
        let mut work = Checked::default();
        for probe in probes {
            let address = probe.address.to_string();
            for (key, found) in KEYS.into_iter().zip(answers(probe)) {
                work.requests
                    .push(&["IPRANGE.GET", key, &address, "FIELDS", "v"]);
                work.expect(&found);
            }
        }
        work.time(&server)
    };
    let [together, apart] = lookups::time(&entries(&tables[5], Family::V4), [together, apart]);
    let work = "IPRANGE.GETIN on seven tables, against seven IPRANGE.GETs";
    report.speed(work, "ns", &against(&together, &apart), Some(2.5));
}
