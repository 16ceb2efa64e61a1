//! The city databases that the environment names, in MaxMind's format and with its City schema.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use bloomrange_iptable::Family;
use bloomrange_testkit::built;

use super::lookups::{self, Probe, against};
use super::recipe;
use super::tables::{entries, fetch, import};
use crate::report::{Ceiling, Report};

const FIELDS: &[&str] = &["country_code", "city"];
const IN_PROCESS: &str = "the maxminddb crate in process";
const MB: f64 = 1e6;

/// How many times faster than its peer each row must be.
struct Targets {
    bulk: f64,
    bulk_against_in_process: Option<f64>,
    get: f64,
}

pub fn geolite2(report: &mut Report) {
    let Some(path) = named_by("GEOLITE2_CITY") else {
        return report.skip("the GeoLite2 City rows need GEOLITE2_CITY, the 2018 .mmdb file");
    };
    let targets = Targets {
        bulk: 50.0,
        bulk_against_in_process: Some(8.0),
        get: 6.0,
    };
    let [ours, peer] = run(report, &path, "GeoLite2 City", &targets);
    let work = "Memory, GeoLite2 City (the peer holds IPv4 alone)";
    report.memory(
        work,
        "MB",
        ours / MB,
        Some(peer / MB),
        Ceiling::Amount(35.0),
    );
}

pub fn other(report: &mut Report) {
    let Some(path) = named_by("OTHER_CITY") else {
        return report.skip("OTHER_CITY names another city .mmdb file to measure");
    };
    let targets = Targets {
        bulk: 40.0,
        bulk_against_in_process: None,
        get: 5.0,
    };
    let [ours, _] = run(report, &path, "another city database", &targets);
    let file = std::fs::metadata(&path).unwrap().len() as f64;
    let work = "Memory, another city database, against its file";
    report.memory(
        work,
        "MB",
        ours / MB,
        Some(file / MB),
        Ceiling::TimesPeer(1.0),
    );
}

fn named_by(variable: &str) -> Option<PathBuf> {
    let path = std::env::var_os(variable).filter(|path| !path.is_empty());
    path.map(PathBuf::from)
}

/// Returns our bytes and the recipe's. The recipe gets the same merged ranges as we hold, which are
/// fewer than the file's networks.
fn run(report: &mut Report, path: &Path, name: &str, targets: &Targets) -> [f64; 2] {
    let build = [
        "build",
        "--quiet",
        "--release",
        "--locked",
        "-p",
        "maxminddb-peer",
    ];
    assert!(
        Command::new(env!("CARGO"))
            .args(build)
            .status()
            .unwrap()
            .success()
    );
    let (ours, bytes) = import(path);
    let stored = fetch(&ours, "t");
    let [v4, v6] = Family::BOTH.map(|family| entries(&stored, family));
    let (peer, peer_bytes) = recipe::load(&v4);

    let bulk: lookups::Way<'_> = &|probes| lookups::bulk(&ours, probes, FIELDS);
    let get: lookups::Way<'_> = &|probes| lookups::get(&ours, probes, FIELDS);
    let in_process: lookups::Way<'_> = &|probes| in_process(path, probes);
    let [recipe, bulk4, get4, mget4, whole4, in_process4] = lookups::time(
        &v4,
        [
            &|probes| recipe::get(&peer, probes, FIELDS),
            bulk,
            get,
            &|probes| lookups::mget(&ours, probes, FIELDS),
            &|probes| lookups::whole_records(&ours, probes),
            in_process,
        ],
    );
    let [bulk6, get6, in_process6] = lookups::time(&v6, [bulk, get, in_process]);
    let recipe = (recipe::NAME, &recipe);
    let [in_process4, in_process6] = [&in_process4, &in_process6].map(|costs| (IN_PROCESS, costs));
    for (work, ours, (peer, theirs), target) in [
        ("BULKGET, two fields", &bulk4, recipe, Some(targets.bulk)),
        (
            "BULKGET, two fields",
            &bulk4,
            in_process4,
            targets.bulk_against_in_process,
        ),
        ("GET, two fields", &get4, recipe, Some(targets.get)),
        ("GET, whole record", &whole4, recipe, None),
        ("MGET of 100, two fields", &mget4, recipe, None),
        ("BULKGET, two fields, IPv6", &bulk6, in_process6, None),
        ("GET, two fields, IPv6", &get6, in_process6, None),
    ] {
        let work = format!("IPRANGE.{work}, {name}, against {peer}");
        report.speed(&work, "ns", &against(ours, theirs), target);
    }
    [bytes, peer_bytes]
}

fn in_process(path: &Path, probes: &[Probe<'_>]) -> f64 {
    let (addresses, expected) = lookups::lines(probes, FIELDS);
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(addresses.as_bytes()).unwrap();
    input.rewind().unwrap();
    let output = Command::new(built("maxminddb-peer"))
        .arg(path)
        .stdin(input)
        .output()
        .unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.stdout == expected,
        "the maxminddb crate disagrees: {message}"
    );
    message.trim().parse().unwrap()
}
