//! Tens of millions of ranges, set one by one: memory, and the slowest single command.

use std::thread::sleep;
use std::time::Duration;

use bloomrange_iptable::Range;
use bloomrange_testkit::Server;

use super::tables::{ban_life, banned, load, scatter, used_memory};
use crate::report::{Ceiling, Costs, Report};
use crate::timing::Requests;

const MOST_MS: Ceiling = Ceiling::Amount(10.0);

struct Meter {
    server: Server,
    slowest: Duration,
    /// The server's CPU time for a run of so many commands bounds that of each. Unlike the slow
    /// log's wall time, it leaves out the moments when the system runs something else.
    burst: u32,
}

impl Meter {
    fn start(burst: u32) -> Self {
        Self {
            server: Server::start(),
            slowest: Duration::ZERO,
            burst,
        }
    }

    /// Sends `line` for each number, and expects replies that start with `reply`. Returns the mean
    /// nanoseconds.
    fn each(
        &mut self,
        numbers: std::ops::Range<u32>,
        reply: &str,
        line: impl Fn(u32) -> String,
    ) -> f64 {
        let (mut wire, start) = (self.server.wire(), self.server.cpu_time());
        let (mut request, mut answer) = (Vec::new(), Vec::new());
        for first in numbers.clone().step_by(self.burst as usize) {
            let burst = first..numbers.end.min(first + self.burst);
            request.clear();
            for number in burst.clone() {
                bloomrange_testkit::encode(&mut request, &Vec::from_iter(line(number).split(' ')));
            }
            let before = self.server.cpu_time();
            wire.send(&request);
            for _ in burst {
                answer.clear();
                wire.receive(&mut answer);
                assert!(
                    answer.starts_with(reply.as_bytes()),
                    "{}",
                    answer.escape_ascii()
                );
            }
            self.slowest = self.slowest.max(self.server.cpu_time() - before);
        }
        (self.server.cpu_time() - start).as_nanos() as f64 / numbers.len() as f64
    }

    /// Copies the table through chunks, and returns the slowest step in milliseconds.
    fn slowest_chunk(&self) -> f64 {
        let (mut client, mut slowest) = (self.server.client(), Duration::ZERO);
        let mut cursor = 0;
        loop {
            let start = self.server.cpu_time();
            let chunk: (i64, Vec<u8>) = client.get(&format!("IPRANGE.SCANDUMP t {cursor}"));
            let dumped = self.server.cpu_time();
            cursor = chunk.0;
            if cursor == 0 {
                assert_eq!(
                    client.int("IPRANGE.CARD copy"),
                    client.int("IPRANGE.CARD t")
                );
                return slowest.as_secs_f64() * 1e3;
            }
            client.get_with::<()>("IPRANGE.LOADCHUNK copy", chunk);
            slowest = slowest
                .max(dumped - start)
                .max(self.server.cpu_time() - dumped);
        }
    }

    fn report_slowest(&self, report: &mut Report, what: &str) {
        let work = format!(
            "Slowest run of {} SET, DEL, GET or CARD, {what}",
            self.burst
        );
        report.memory(&work, "ms", self.slowest.as_secs_f64() * 1e3, None, MOST_MS);
    }
}

pub fn run(report: &mut Report) {
    let ban = |n: u32| banned(n).to_string();
    grow(
        report,
        "10 million bans with expiries",
        10_000_000,
        &ban,
        &|n| format!("PX {} FIELDS v abuse", ban_life(n)),
    );
    let block = |n: u32| {
        Range::v4(scatter(n, 25) << 7, (scatter(n, 25) << 7) + n % 100)
            .unwrap()
            .to_string()
    };
    grow(
        report,
        "20 million disjoint ranges",
        20_000_000,
        &block,
        &|n| format!("FIELDS v {}", n % 100_000),
    );
    mass_expiry(report);
    churn(report);
    grow(
        report,
        "10 million bans, each with its own record",
        10_000_000,
        &ban,
        &|n| format!("PX {} FIELDS v case-{n}", ban_life(n)),
    );
}

fn grow(
    report: &mut Report,
    what: &str,
    count: u32,
    range: &dyn Fn(u32) -> String,
    options: &dyn Fn(u32) -> String,
) {
    let mut meter = Meter::start(100);
    let (empty, tenth) = (used_memory(&meter.server), count / 10);
    let set = |n| format!("IPRANGE.SET t {} {}", range(n), options(n));
    meter.each(0..tenth, ":1", set);
    let early = (used_memory(&meter.server) - empty) / f64::from(tenth);
    let sets = meter.each(tenth..count, ":1", set);
    let late = (used_memory(&meter.server) - empty) / f64::from(count);

    let sample = count / 2..count / 2 + 300_000;
    let gets = meter.each(sample.clone(), "*", |n| {
        format!("IPRANGE.GET t {}", range(n).split('-').next().unwrap())
    });
    let cards = meter.each(0..10_000, &format!(":{count}\r"), |_| {
        "IPRANGE.CARD t".into()
    });
    let dels = meter.each(sample, ":1", |n| format!("IPRANGE.DEL t {}", range(n)));
    for (command, cost) in [("SET", sets), ("GET", gets), ("CARD", cards), ("DEL", dels)] {
        let costs = Costs {
            ours: vec![cost],
            peer: Vec::new(),
        };
        report.speed(&format!("IPRANGE.{command}, {what}"), "ns", &costs, None);
    }
    meter.report_slowest(report, what);
    let work = format!("Slowest SCANDUMP or LOADCHUNK, {what}");
    report.memory(&work, "ms", meter.slowest_chunk(), None, MOST_MS);
    let work = format!("Memory a range, {what}, against a tenth as many");
    report.memory(&work, "B", late, Some(early), Ceiling::TimesPeer(1.1));
}

/// Each write reclaims its full share, while upkeep works too. One permanent range keeps the table
/// from being dropped whole.
fn mass_expiry(report: &mut Report) {
    const COUNT: u32 = 10_000_000;
    let mut meter = Meter::start(5);
    let now = bloomrange_testkit::now();
    let ban = |n| (banned(n).into(), String::new(), Some(now - u64::from(n)));
    let permanent = ("::1".parse().unwrap(), String::new(), None);
    load(&meter.server, "t", (0..COUNT).map(ban).chain([permanent]));
    meter.each(0..1000, ":1\r", |_| "IPRANGE.CARD t".into());
    meter.each(0..20_000, ":1", |n| {
        format!("IPRANGE.SET t {}", scatter(n, 32))
    });
    meter.each(20_000..40_000, ":0", |n| {
        format!("IPRANGE.DEL t {}", scatter(n, 32))
    });
    meter.report_slowest(report, "10 million expired bans");
}

/// Generations of bans, each with its own record, that expire before the next has come in.
fn churn(report: &mut Report) {
    const GENERATION: u32 = 100_000;
    let server = Server::start();
    let mut peaks = Vec::new();
    let empty = used_memory(&server);
    for generation in 0..20 {
        let mut bans = Requests::default();
        for n in generation * GENERATION..(generation + 1) * GENERATION {
            let (address, case) = (scatter(n, 32).to_string(), format!("{n:08}"));
            bans.push(&[
                "IPRANGE.SET",
                "t",
                &address,
                "PX",
                "1000",
                "FIELDS",
                "case",
                &case,
            ]);
        }
        assert!(bans.time(&server).replies == b":1\r\n".repeat(GENERATION as usize));
        peaks.push((used_memory(&server) - empty) / 1e6);
        sleep(Duration::from_secs(1));
    }
    let work = "Memory of a blocklist after 20 turnovers, against after 2";
    report.memory(
        work,
        "MB",
        peaks[19],
        Some(peaks[1]),
        Ceiling::TimesPeer(1.1),
    );
}
