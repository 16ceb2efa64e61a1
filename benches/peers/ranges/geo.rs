//! Real databases: Tor's IPv4 table, and the city databases that the environment names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::{env, fs};

use bloomrange_iptable::{Address, Family, Range, Spelling};
use bloomrange_testkit::{Server, built};

use super::recipe::Recipe;
use super::{Checked, NIL, encode_reply, load, used_memory};
use crate::report::{Ceiling, Costs, ROUNDS, Report};

const TOR: &str = "/usr/share/tor/geoip";
const PROBES: usize = 200_000;
const MB: f64 = 1e6;

pub struct Row {
    pub range: Range,
    pub fields: Rc<[(String, String)]>,
}

pub fn run(report: &mut Report) {
    match fs::read_to_string(TOR) {
        Ok(text) => tor(report, &text),
        Err(_) => report.skip("the Tor rows need Debian's tor-geoipdb"),
    }
    let path = |name| {
        env::var_os(name)
            .filter(|path| !path.is_empty())
            .map(PathBuf::from)
    };
    match path("GEOLITE2_CITY") {
        Some(path) => geolite2_city(report, &path),
        None => report.skip("the GeoLite2 City rows need GEOLITE2_CITY, the 2018 .mmdb file"),
    }
    match path("OTHER_CITY") {
        Some(path) => {
            let ((_, bytes), file) = (import(&path), fs::metadata(&path).unwrap().len() as f64);
            let work = format!(
                "Memory, {}, against the file",
                path.file_name().unwrap().display()
            );
            report.memory(
                &work,
                "MB",
                bytes / MB,
                Some(file / MB),
                Ceiling::TimesPeer(1.0),
            );
        }
        None => report.skip("OTHER_CITY names another city .mmdb file to measure"),
    }
}

fn tor(report: &mut Report, text: &str) {
    let row = |line: &str| {
        let cells: Vec<_> = line.split(',').collect();
        let range = Range::parse_bounds(cells[0].as_bytes(), cells[1].as_bytes(), Spelling::FILE);
        Row {
            range: range.unwrap(),
            fields: [("v".into(), cells[2].into())].into(),
        }
    };
    let rows: Vec<Row> = text
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(row)
        .collect();
    let each = |bytes| bytes / rows.len() as f64;

    let ours = warm_server();
    let empty = used_memory(&ours);
    load(
        &ours,
        "t",
        rows.iter()
            .map(|row| (row.range, row.fields[0].1.clone(), None)),
    );
    let loaded = used_memory(&ours);
    let mut shuffled: Vec<_> = rows.iter().collect();
    fastrand::Rng::with_seed(1).shuffle(&mut shuffled);
    let mut sets = Checked::default();
    for row in shuffled {
        sets.requests.push(&[
            "IPRANGE.SET",
            "u",
            &row.range.to_string(),
            "FIELDS",
            "v",
            &row.fields[0].1,
        ]);
        sets.expected.extend(b":1\r\n");
    }
    sets.time(&ours);
    let one_by_one = used_memory(&ours) - loaded;

    let (hashes, hashes_bytes) = Recipe::SetAndHashes.load(&rows);
    let (alone, _) = Recipe::SetAlone.load(&rows);
    let (hashes, alone) = ((&hashes, Recipe::SetAndHashes), (&alone, Recipe::SetAlone));
    for (work, lookups, peer, target) in [
        (
            "IPRANGE.GET, Tor IPv4, against a sorted set and hashes",
            gets as fn(&Probes) -> _,
            hashes,
            5.0,
        ),
        (
            "IPRANGE.GET, Tor IPv4, against one sorted set",
            gets,
            alone,
            2.5,
        ),
        (
            "IPRANGE.GET with FIELDS, Tor IPv4, against a sorted set and hashes",
            gets_of_fields,
            hashes,
            5.0,
        ),
        (
            "IPRANGE.GET with FIELDS, Tor IPv4, against one sorted set",
            gets_of_fields,
            alone,
            2.5,
        ),
        (
            "IPRANGE.MGET of 100, one field, Tor IPv4, against a sorted set and hashes",
            mgets,
            hashes,
            15.0,
        ),
    ] {
        report.speed(
            work,
            "ns",
            &compare(&rows, (&ours, lookups), peer),
            Some(target),
        );
    }
    let floor = compare(&rows, (&ours, gets_of_nothing), hashes);
    let work = "Floor: IPRANGE.GET on a missing key, against a sorted set and hashes";
    report.speed(work, "ns", &floor, None);
    for (how, bytes, most) in [
        ("loaded", loaded - empty, 14.0),
        ("set in random order", one_by_one, 20.0),
    ] {
        let work = format!("Memory a range, Tor IPv4, {how}");
        report.memory(
            &work,
            "B",
            each(bytes),
            Some(each(hashes_bytes)),
            Ceiling::Amount(most),
        );
    }
}

fn geolite2_city(report: &mut Report, path: &Path) {
    let (ours, bytes) = import(path);
    let rows = ipv4_rows(&ours);
    let (peer, peer_bytes) = Recipe::SetAndHashes.load(&rows);
    for (command, lookups) in [
        ("IPRANGE.GET", gets as fn(&Probes) -> _),
        ("IPRANGE.GET with FIELDS", gets_of_fields),
    ] {
        let costs = compare(&rows, (&ours, lookups), (&peer, Recipe::SetAndHashes));
        let work = format!("{command}, GeoLite2 City, against a sorted set and hashes");
        report.speed(&work, "ns", &costs, Some(5.0));
    }
    let work = "Memory, GeoLite2 City (the peer holds IPv4 alone)";
    report.memory(
        work,
        "MB",
        bytes / MB,
        Some(peer_bytes / MB),
        Ceiling::Amount(45.0),
    );
}

/// A server that has already paid for the statistics that it keeps on each command it has run.
fn warm_server() -> Server {
    let server = Server::start();
    load(
        &server,
        "warm",
        [(Address::v4(0).into(), String::new(), None)].into_iter(),
    );
    server.client().run("IPRANGE.SET warm 1");
    used_memory(&server);
    server
}

/// A server with the file as the table `t`, and the bytes that it takes.
fn import(path: &Path) -> (Server, f64) {
    let server = warm_server();
    let before = used_memory(&server);
    let output = Command::new(built("bloomrange"))
        .args(["import", "-u", &server.url(), "t"])
        .arg(path)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let bytes = used_memory(&server) - before;
    (server, bytes)
}

/// The peer gets the same merged ranges as we hold, which are fewer than the file's networks.
fn ipv4_rows(server: &Server) -> Vec<Row> {
    let (mut client, mut cursor) = (server.client(), "0".to_owned());
    let (mut rows, mut records) = (Vec::new(), HashSet::<Rc<[_]>>::new());
    loop {
        let page: Vec<Vec<String>>;
        (cursor, page) = client.get(&format!("IPRANGE.SCAN t {cursor} COUNT 2000"));
        for record in page {
            let range: Range = record[1].parse().unwrap();
            let fields = record[2..]
                .chunks(2)
                .map(|pair| (pair[0].clone(), pair[1].clone()));
            let fields: Rc<[_]> = fields.collect();
            let fields = records.get(&fields).cloned().unwrap_or(fields);
            records.insert(fields.clone());
            rows.extend((range.family() == Family::V4).then_some(Row { range, fields }));
        }
        if cursor == "0" {
            return rows;
        }
    }
}

/// Addresses, each with the row that holds it.
type Probes<'a> = [(u128, &'a Row)];

/// Each round has fresh addresses, spread evenly over the rows.
fn compare(
    rows: &[Row],
    ours: (&Server, fn(&Probes) -> Checked),
    peer: (&Server, Recipe),
) -> Costs {
    let (mut costs, mut random) = (Costs::default(), fastrand::Rng::with_seed(2));
    for _ in 0..ROUNDS {
        let probe = |_| {
            let row = &rows[random.usize(..rows.len())];
            (
                random.u128(row.range.first_bits()..=row.range.last_bits()),
                row,
            )
        };
        let probes: Vec<_> = (0..PROBES).map(probe).collect();
        costs
            .ours
            .push(ours.1(&probes).time(ours.0) / PROBES as f64);
        costs
            .peer
            .push(peer.1.lookups(&probes).time(peer.0) / PROBES as f64);
    }
    costs
}

fn dotted(address: u128) -> String {
    Address::v4(address as u32).to_string()
}

/// Whole records.
fn gets(probes: &Probes) -> Checked {
    let mut work = Checked::default();
    for &(address, row) in probes {
        work.requests.push(&["IPRANGE.GET", "t", &dotted(address)]);
        let range = row.range.to_string();
        let fields = row.fields.iter().flat_map(|(name, value)| [&**name, value]);
        encode_reply(
            &mut work.expected,
            &Vec::from_iter(["range", &range].into_iter().chain(fields)),
        );
    }
    work
}

/// Every field by name, as the peer's `HMGET` asks.
fn gets_of_fields(probes: &Probes) -> Checked {
    let mut work = Checked::default();
    for &(address, row) in probes {
        let (names, values): (Vec<_>, Vec<_>) = row
            .fields
            .iter()
            .map(|(name, value)| (&**name, &**value))
            .unzip();
        // A record without fields has nothing to name.
        let (address, range) = (dotted(address), row.range.to_string());
        let (names, values) = if names.is_empty() {
            (vec!["range"], vec![&*range])
        } else {
            (names, values)
        };
        work.requests
            .push(&[vec!["IPRANGE.GET", "t", &address, "FIELDS"], names].concat());
        encode_reply(&mut work.expected, &values);
    }
    work
}

fn gets_of_nothing(probes: &Probes) -> Checked {
    let mut work = Checked::default();
    for &(address, _) in probes {
        work.requests
            .push(&["IPRANGE.GET", "missing", &dotted(address)]);
        work.expected.extend(NIL);
    }
    work
}

fn mgets(probes: &Probes) -> Checked {
    let mut work = Checked::default();
    for probes in probes.chunks(100) {
        let addresses = probes.iter().map(|&(address, _)| dotted(address));
        let [head, tail] =
            [["IPRANGE.MGET", "t"], ["FIELDS", "v"]].map(|words| words.map(String::from));
        work.requests.push(&Vec::from_iter(
            head.into_iter().chain(addresses).chain(tail),
        ));
        work.expected
            .extend(format!("*{}\r\n", probes.len()).bytes());
        probes
            .iter()
            .for_each(|(_, row)| encode_reply(&mut work.expected, &[&row.fields[0].1]));
    }
    work
}
