//! A table of bans that expire, beside a string key with a TTL for each ban.

use std::ops::Range;

use bloomrange_testkit::{Config, Server, now};

use super::checked::Checked;
use super::tables::{ban_life, banned, used_memory};
use crate::report::{Ceiling, Costs, ROUNDS, Report};

const PEER: &str = "a string key for each";
const PROBES: u32 = 200_000;

pub fn run(report: &mut Report) {
    let servers = [Server::start(), Config::bare().start()];
    let empty = servers.each_ref().map(used_memory);
    let mut count = 0;
    // The sizes keep clear of the peer's rehashing, at 2^19 and 2^22 keys.
    for (size, start, step) in [("0.5", 400_000, 24_000), ("5", 4_750_000, 100_000)] {
        while count < start {
            set(&servers, count..count + 10_000);
            count += 10_000;
        }
        let costs = rounds(|| {
            count += step;
            set(&servers, count - step..count)
        });
        let work =
            format!("IPRANGE.SET of a ban with an expiry, at {size} million, against {PEER}");
        report.speed(&work, "ns", &costs, Some(1.3));
        let floor = Costs {
            ours: (0..ROUNDS).map(|_| refused_sets(&servers[0])).collect(),
            peer: costs.peer,
        };
        let work =
            format!("Floor: IPRANGE.SET XX on a missing key, against {PEER} of {size} million");
        report.speed(&work, "ns", &floor, None);
    }

    let mut random = fastrand::Rng::with_seed(1);
    for (what, numbers, target) in [("hits", 0..count, Some(1.5)), ("misses", count..!0, None)] {
        let costs = rounds(|| {
            let probes = (0..PROBES).map(|_| random.u32(numbers.clone()));
            exists(&servers, probes, count)
        });
        let work = format!("IPRANGE.EXISTS {what}, 5 million bans, against {PEER}");
        report.speed(&work, "ns", &costs, target);
    }
    let [ours, peer] = [0, 1].map(|at| (used_memory(&servers[at]) - empty[at]) / f64::from(count));
    let work = format!("Memory a ban, 5 million bans, against {PEER}");
    report.memory(&work, "B", ours, Some(peer), Ceiling::TimesPeer(0.2));
}

fn rounds(mut round: impl FnMut() -> [f64; 2]) -> Costs {
    let (ours, peer) = (0..ROUNDS).map(|_| round().into()).unzip();
    Costs { ours, peer }
}

fn set(servers: &[Server; 2], numbers: Range<u32>) -> [f64; 2] {
    let ([mut ours, mut peer], now) = (<[Checked; 2]>::default(), now());
    for n in numbers.clone() {
        let (address, time) = (banned(n).to_string(), (now + ban_life(n)).to_string());
        let reason = ["abuse", "scan", "spam", "brute-force"][n as usize % 4];
        let words = [
            "IPRANGE.SET",
            "t",
            &address,
            "PXAT",
            &time,
            "FIELDS",
            "reason",
            reason,
        ];
        ours.push(&words, b":1\r\n");
        peer.push(
            &["SET", &format!("ban:{address}"), reason, "PXAT", &time],
            b"+OK\r\n",
        );
    }
    [ours.time(&servers[0]), peer.time(&servers[1])].map(|total| total / numbers.len() as f64)
}

/// What a command of that length costs when it stores nothing.
fn refused_sets(server: &Server) -> f64 {
    const COUNT: u32 = 20_000;
    let (mut work, time) = (Checked::default(), (now() + ban_life(0)).to_string());
    for address in (0..COUNT).map(|n| banned(n).to_string()) {
        let words = [
            "IPRANGE.SET",
            "missing",
            &address,
            "XX",
            "PXAT",
            &time,
            "FIELDS",
            "reason",
            "abuse",
        ];
        work.push(&words, b":0\r\n");
    }
    work.time(server) / f64::from(COUNT)
}

fn exists(servers: &[Server; 2], numbers: impl Iterator<Item = u32>, count: u32) -> [f64; 2] {
    let [mut ours, mut peer] = <[Checked; 2]>::default();
    for n in numbers {
        let reply = if n < count { b":1\r\n" } else { b":0\r\n" };
        ours.push(&["IPRANGE.EXISTS", "t", &banned(n).to_string()], reply);
        peer.push(&["EXISTS", &format!("ban:{}", banned(n))], reply);
    }
    [ours.time(&servers[0]), peer.time(&servers[1])].map(|total| total / f64::from(PROBES))
}
