//! Filters' `MEMORY USAGE` beside RedisBloom's.

use super::pair::{Calls, Expect, Pair};
use crate::report::{Ceiling, Report};

pub fn memory(report: &mut Report) {
    let pair = Pair::start(report, "");
    let mut row = |name: &str, (unit, bytes): (&str, f64), most| {
        let (ours, peer) = pair.memory("filter");
        report.memory(
            name,
            unit,
            ours / bytes,
            peer.map(|peer| peer / bytes),
            Ceiling::TimesPeer(most),
        );
        pair.run("DEL filter");
    };
    for (kind, option, most) in [("scaling", "", 1.05), ("NONSCALING", "NONSCALING", 1.1)] {
        for rate in [0.01, 0.001, 0.0001] {
            pair.run(&format!("BF.RESERVE filter {rate} 10000000 {option}"));
            row(
                &format!(
                    "Memory: reserved {kind} filter, 10 million at {}%",
                    rate * 100.0
                ),
                ("MB", 1e6),
                most,
            );
        }
    }
    Calls::new("BF.MADD filter", 1000, Expect::New(0.01)).time(&pair.servers(), 0..5_000_000);
    row(
        "Memory: default filter grown to 5 million",
        ("MB", 1e6),
        0.75,
    );
    pair.run("BF.ADD filter item");
    row("Memory: default filter with one item", ("bytes", 1.0), 1.25);
}
