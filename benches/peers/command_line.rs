//! The `bloomrange` command in wall time: `lookup` beside a program on the `maxminddb` crate, and
//! shards on a cluster beside one key.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::net::{IpAddr, Ipv4Addr};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use bloomrange_iptable::Range;
use bloomrange_testkit::{Cluster, Config, Server, built};
use maxminddb::{Reader, path};

use crate::report::{Costs, ROUNDS, Report};

const ADDRESSES: usize = 2_000_000;
const ITEMS: usize = 10_000_000;
const SHARDS: usize = 96;

pub fn run(report: &mut Report) {
    let folder = tempfile::tempdir().unwrap();
    match std::env::var_os("GEOLITE2_CITY").filter(|path| !path.is_empty()) {
        Some(city) => lookup(report, city.as_ref(), folder.path()),
        None => report.skip("the `lookup` row needs GEOLITE2_CITY, the 2018 .mmdb file"),
    }
    shards(report, folder.path());
}

/// Runs the command in `folder`, with its results in the file `out` there. Returns its nanoseconds.
fn timed(server: &Server, folder: &Path, args: &str) -> f64 {
    let mut command = Command::new(built("bloomrange"));
    command.args(["-u", &server.url()]).args(args.split(' '));
    command
        .current_dir(folder)
        .stdout(File::create(folder.join("out")).unwrap());
    let started = Instant::now();
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    started.elapsed().as_nanos() as f64
}

fn write_lines(path: &Path, lines: impl Iterator<Item = impl std::fmt::Display>) {
    let mut file = BufWriter::new(File::create(path).unwrap());
    lines.for_each(|line| writeln!(file, "{line}").unwrap());
    file.flush().unwrap();
}

fn lookup(report: &mut Report, city: &Path, folder: &Path) {
    let (server, out) = (Server::start(), folder.join("out"));
    fs::copy(city, folder.join("city.mmdb")).unwrap();
    timed(&server, folder, "import t city.mmdb");
    timed(&server, folder, "export t -4 --format csv");
    let rows = BufReader::new(File::open(&out).unwrap()).lines().skip(1);
    let range = |row: String| row.split(',').next().unwrap().parse().unwrap();
    let ranges: Vec<Range> = rows.map(Result::unwrap).map(range).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let address = |_| {
        let range = ranges[random.usize(..ranges.len())];
        Ipv4Addr::from(random.u128(range.first_bits()..=range.last_bits()) as u32)
    };
    write_lines(&folder.join("addresses"), (0..ADDRESSES).map(address));

    let mut costs = Costs::default();
    for _ in 0..ROUNDS {
        let args = "lookup t addresses --fields country_code,city --format tsv";
        costs
            .ours
            .push(timed(&server, folder, args) / ADDRESSES as f64);
        let (ours, file) = (fs::read(&out).unwrap(), File::create(&out).unwrap());
        let started = Instant::now();
        peer_lookup(city, &folder.join("addresses"), file).unwrap();
        costs
            .peer
            .push(started.elapsed().as_nanos() as f64 / ADDRESSES as f64);
        assert!(ours == fs::read(&out).unwrap(), "the two print differently");
    }
    let work = "`bloomrange lookup` of two fields, GeoLite2 City, against the `maxminddb` crate";
    report.speed(work, "ns", &costs, Some(3.0));
}

/// One thread, which decodes only the two fields and allocates nothing for a line.
fn peer_lookup(city: &Path, addresses: &Path, out: File) -> Result<(), Box<dyn std::error::Error>> {
    let reader = Reader::open_readfile(city)?;
    let mut input = BufReader::with_capacity(1 << 18, File::open(addresses)?);
    let (mut out, mut line) = (BufWriter::with_capacity(1 << 18, out), String::new());
    out.write_all(b"address\tcountry_code\tcity\n")?;
    while input.read_line(&mut line)? > 0 {
        let text = line.trim_end();
        let found = reader.lookup(text.parse::<IpAddr>()?)?;
        let country = found
            .decode_path(&path!["country", "iso_code"])?
            .unwrap_or("");
        let city = found
            .decode_path(&path!["city", "names", "en"])?
            .unwrap_or("");
        for part in [text, "\t", country, "\t", city, "\n"] {
            out.write_all(part.as_bytes())?;
        }
        line.clear();
    }
    Ok(out.flush()?)
}

fn shards(report: &mut Report, folder: &Path) {
    write_lines(
        &folder.join("items"),
        (0..ITEMS).map(|n| format!("item:{n}")),
    );
    let cluster = Cluster::start(&Config::default(), 3);
    let node = &cluster.primaries[0];
    let (mut adds, mut checks) = (Costs::default(), Costs::default());
    for _ in 0..ROUNDS {
        let both = |options: &str| {
            cluster
                .nodes()
                .for_each(|node| node.client().run("FLUSHALL"));
            let add = format!("add seen items --capacity {ITEMS} --error-rate 0.001{options}");
            let times = [&add, "check seen items --missing"].map(|args| timed(node, folder, args));
            assert_eq!(fs::read(folder.join("out")).unwrap(), b"");
            times.map(|time| time / ITEMS as f64)
        };
        let (sharded, single) = (both(&format!(" --shards {SHARDS}")), both(""));
        for (index, costs) in [&mut adds, &mut checks].into_iter().enumerate() {
            costs.ours.push(sharded[index]);
            costs.peer.push(single[index]);
        }
    }
    for (name, costs) in [("add", adds), ("check", checks)] {
        let work = format!("`bloomrange {name}`, {SHARDS} shards on three nodes, against one key");
        report.speed(&work, "ns", &costs, None);
    }
}
