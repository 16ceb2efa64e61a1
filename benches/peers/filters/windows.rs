//! A 3-day window beside four daily RedisBloom filters.

use std::thread::sleep;
use std::time::Duration;

use bloomrange_testkit::Server;
use bloomrange_testkit::now;

use super::pair::{ABSENT, Calls, Expect, Pair, memory_usage};
use crate::report::{Ceiling, Costs, ROUNDS, Report};

const ITEMS: u64 = 10_000_000;
const RATE: f64 = 0.001;
const HOUR: u64 = 3_600_000;
const HOURS: u64 = 72;
const SAMPLE: u64 = 100_000;

pub fn windows(report: &mut Report) {
    let pair = Pair::start(report, "");
    fill(&pair);
    let days = || (0..4).map(|day| format!("day{day}"));

    for (name, first, expect) in [
        ("hits", 0, Expect::AllYes),
        ("misses", ABSENT, Expect::Absent(RATE)),
    ] {
        let mut costs = Costs::default();
        for round in 0..ROUNDS as u64 {
            let start = first + round * ITEMS / ROUNDS as u64;
            let items = start..start + SAMPLE;
            costs.ours.extend(
                Calls::new("BF.EXISTS window", 1, expect).time(&[&pair.ours], items.clone()),
            );
            costs.peer.extend(pair.peer.iter().map(|peer| {
                let ask = |day: String| {
                    let holds =
                        start < ABSENT && day == format!("day{}", day_of(start * HOURS / ITEMS));
                    let expect = if holds {
                        Expect::AllYes
                    } else {
                        Expect::Absent(RATE)
                    };
                    Calls::new(&format!("BF.EXISTS {day}"), 1, expect).time(&[peer], items.clone())
                        [0]
                };
                days().map(ask).sum::<f64>()
            }));
        }
        report.speed(
            &format!("`BF.EXISTS` {name}, 3-day window of 10 million"),
            "ns",
            &costs,
            Some(2.5),
        );
    }

    let ours = memory_usage(&pair.ours, "window") / 1e6;
    let peer = pair
        .peer
        .as_ref()
        .map(|peer| days().map(|day| memory_usage(peer, &day) / 1e6).sum());
    report.memory(
        "Memory: 3-day window of 10 million",
        "MB",
        ours,
        peer,
        Ceiling::TimesPeer(1.1),
    );

    let [at_capacity, above] = turned_over(&pair.ours);
    let name = "Memory: window 10% above its capacity, beside one at capacity";
    report.memory(
        name,
        "MB",
        above / 1e6,
        Some(at_capacity / 1e6),
        Ceiling::TimesPeer(1.3),
    );
}

/// The three days begin at noon, so they touch four daily filters.
fn day_of(hour: u64) -> u64 {
    (hour + 12) / 24
}

/// Even arrivals over the last three days.
fn fill(pair: &Pair) {
    pair.ours.client().run(&format!(
        "BF.RESERVE window {RATE} {ITEMS} WINDOW {}",
        HOURS * 3600
    ));
    for (peer, day) in pair
        .peer
        .iter()
        .flat_map(|peer| (0..4).map(move |day| (peer, day)))
    {
        peer.client().run(&format!(
            "BF.RESERVE day{day} {} {}",
            RATE / 4.0,
            ITEMS.div_ceil(3)
        ));
    }
    let start = now() - HOURS * HOUR + HOUR / 2;
    for hour in 0..HOURS {
        let items = (hour * ITEMS).div_ceil(HOURS)..((hour + 1) * ITEMS).div_ceil(HOURS);
        let head = format!("BF.BULKADD window AT {} LINES", start + hour * HOUR);
        Calls::new(&head, 10_000, Expect::New(RATE)).time(&[&pair.ours], items.clone());
        let head = format!("BF.MADD day{}", day_of(hour));
        Calls::new(&head, 1000, Expect::New(RATE)).time(&pair.servers()[1..], items);
    }
}

/// The memory of two 4-second windows, fed at 100% and 110% of capacity until they have turned over.
fn turned_over(server: &Server) -> [f64; 2] {
    const SLICE: u64 = 500;
    let loads = [("even", 125_000), ("above", 137_500)];
    for (key, _) in loads {
        server.client().run(&format!(
            "BF.RESERVE {key} {RATE} 1000000 WINDOW 4 SLICES 8"
        ));
    }
    let start = now();
    for slice in 0..12 {
        let at = start + slice * SLICE;
        sleep(Duration::from_millis(at.saturating_sub(now()) + 1));
        for (key, items) in loads {
            let head = format!("BF.BULKADD {key} AT {at} LINES");
            Calls::new(&head, 10_000, Expect::New(RATE))
                .time(&[server], slice * items..(slice + 1) * items);
        }
    }
    loads.map(|(key, _)| memory_usage(server, key))
}
