//! `bloomrange import` beside piping the sorted-set recipe's ready-made commands, in wall time.
//!
//! We start from the vendor's files and load both families. The peer's commands are encoded
//! beforehand, and hold IPv4 alone, which is all that fits a score.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use bloomrange_iptable::{Family, Range};
use bloomrange_testkit::{Config, Server, built, encode};
use serde_json::Value;

use crate::report::{Costs, ROUNDS, Report};

pub fn run(report: &mut Report) {
    let tor = ["/usr/share/tor/geoip", "/usr/share/tor/geoip6"].map(PathBuf::from);
    if tor.iter().all(|file| file.exists()) {
        compare(report, "Tor's two files", &tor);
    } else {
        report.skip("importing Tor's files needs Debian's tor-geoipdb");
    }
    match std::env::var_os("GEOLITE2_CITY").filter(|path| !path.is_empty()) {
        Some(city) => compare(report, "GeoLite2 City", &[city.into()]),
        None => report.skip("importing GeoLite2 City needs GEOLITE2_CITY, the 2018 .mmdb file"),
    }
}

fn compare(report: &mut Report, name: &str, files: &[PathBuf]) {
    let import = || {
        let server = Server::start();
        let seconds = timed(bloomrange(&server, "import").args(files));
        (server, seconds)
    };
    let commands = tempfile::NamedTempFile::new().unwrap();
    let (all, ipv4) = write_recipe(&import().0, commands.path());
    let mut costs = Costs::default();
    for _ in 0..ROUNDS {
        let (ours, seconds) = import();
        assert_eq!(ours.client().int("IPRANGE.CARD t"), all);
        costs.ours.push(seconds);

        let peer = Config::bare().start();
        let mut pipe = Command::new("redis-cli");
        pipe.args(["--pipe", "-p", &peer.port().to_string()]);
        costs
            .peer
            .push(timed(pipe.stdin(commands.reopen().unwrap())));
        assert_eq!(peer.client().int("ZCARD ends"), ipv4);
    }
    let work = format!("`bloomrange import`, {name}, against `redis-cli --pipe` of IPv4 alone");
    report.speed(&work, "s", &costs, Some(2.0));
}

fn bloomrange(server: &Server, subcommand: &str) -> Command {
    let mut command = Command::new(built("bloomrange"));
    command.args([subcommand, "-u", &server.url(), "t"]);
    command
}

fn timed(command: &mut Command) -> f64 {
    let started = Instant::now();
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    started.elapsed().as_secs_f64()
}

/// Writes a ZADD and an HSET for each IPv4 range of the table. Counts all ranges, and those.
fn write_recipe(server: &Server, path: &Path) -> (i64, i64) {
    let mut export = bloomrange(server, "export")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut file = BufWriter::new(File::create(path).unwrap());
    let (mut all, mut ipv4) = (0, 0);
    for line in BufReader::new(export.stdout.take().unwrap()).lines() {
        let record: Value = serde_json::from_str(&line.unwrap()).unwrap();
        let range: Range = record["range"].as_str().unwrap().parse().unwrap();
        all += 1;
        if range.family() == Family::V4 {
            ipv4 += 1;
            let [first, last] = [range.first_bits(), range.last_bits()].map(|end| end.to_string());
            let (hash, mut bytes) = (format!("r:{first}"), Vec::new());
            let mut hset = vec!["HSET", &hash, "start", &first];
            for (name, value) in record["fields"].as_object().unwrap() {
                hset.extend([name, value.as_str().unwrap()]);
            }
            encode(&mut bytes, &["ZADD", "ends", &last, &hash]);
            encode(&mut bytes, &hset);
            file.write_all(&bytes).unwrap();
        }
    }
    file.flush().unwrap();
    assert!(export.wait().unwrap().success());
    (all, ipv4)
}
