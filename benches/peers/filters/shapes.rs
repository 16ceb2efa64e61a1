//! Work that has no target of its own, where we must still not be slower.

use bloomrange_testkit::Server;

use super::pair::{ABSENT, Calls, Expect, Pair, record};
use crate::report::{Costs, ROUNDS, Report};
use crate::timing::Requests;

const NEVER_SLOWER: Option<f64> = Some(1.0);

pub fn shapes(report: &mut Report) {
    let pair = Pair::start(report, "");
    let usual = Calls::new("", 100, Expect::AllYes);
    for item_bytes in [4, 100, 2000] {
        batches(
            report,
            &pair,
            &format!("items of {item_bytes} bytes"),
            0.001,
            Calls {
                item_bytes,
                ..usual
            },
        );
    }
    for batch in [1, 10, 10_000] {
        batches(
            report,
            &pair,
            &format!("batches of {batch}"),
            0.001,
            Calls { batch, ..usual },
        );
    }
    batches(report, &pair, "rate 1e-6", 1e-6, usual);
    batches(report, &pair, "rate 1e-9", 1e-9, usual);
    if Server::version() >= (7, 0) {
        batches(
            report,
            &pair,
            "RESP3",
            0.001,
            Calls {
                resp3: true,
                ..usual
            },
        );
    }
    whole_filter(report, &pair);
    tiny_filters(report, &pair);
}

/// On a filter reserved for a million items.
fn batches(report: &mut Report, pair: &Pair, name: &str, rate: f64, shape: Calls) {
    let per_round = if shape.item_bytes > 100 {
        20_000
    } else {
        200_000
    };
    let mut costs: [Costs; 3] = Default::default();
    pair.run("FLUSHALL");
    pair.run(&format!("BF.RESERVE filter {rate} 1000000"));
    let work = [
        ("`BF.MADD`", "BF.MADD filter", Expect::New(rate), 0),
        ("`BF.MEXISTS` hits", "BF.MEXISTS filter", Expect::AllYes, 0),
        (
            "`BF.MEXISTS` misses",
            "BF.MEXISTS filter",
            Expect::Absent(rate),
            ABSENT,
        ),
    ];
    for ((label, head, expect, first), costs) in work.into_iter().zip(&mut costs) {
        for start in (first..).step_by(per_round).take(ROUNDS) {
            pair.time(
                costs,
                Calls {
                    head,
                    expect,
                    ..shape
                },
                start..start + per_round as u64,
            );
        }
        report.speed(&format!("{label}, {name}"), "ns", costs, NEVER_SLOWER);
    }
}

/// The CPU time of `work` on each server, in rounds.
fn rounds(pair: &Pair, divisor: f64, mut work: impl FnMut(&Server, usize)) -> Costs {
    let mut costs = Costs::default();
    for round in 0..ROUNDS {
        let time = |server: &Server| {
            let before = server.cpu_time();
            work(server, round);
            (server.cpu_time() - before).as_nanos() as f64 / divisor
        };
        record(&mut costs, pair.servers().into_iter().map(time).collect());
    }
    costs
}

fn save_and_load(report: &mut Report, pair: &Pair, name: &str) {
    let keys = pair.ours.client().int("DBSIZE");
    for (label, line) in [("RDB save", "SAVE"), ("RDB load", "DEBUG RELOAD NOSAVE")] {
        let costs = rounds(pair, 1e6, |server, _| {
            server.client().run(line);
            assert_eq!(server.client().int("DBSIZE"), keys);
        });
        report.speed(&format!("{label}, {name}"), "ms", &costs, NEVER_SLOWER);
    }
}

fn whole_filter(report: &mut Report, pair: &Pair) {
    const NAME: &str = "10 million at 0.1%";
    pair.run("FLUSHALL");
    pair.run("BF.RESERVE filter 0.001 10000000");
    Calls::new("BF.MADD filter", 1000, Expect::New(0.001)).time(&pair.servers(), 0..10_000_000);
    save_and_load(report, pair, NAME);
    let costs = rounds(pair, 1e6, |server, _| {
        let mut client = server.client();
        let chunks = client.dump_chunks("BF", "filter");
        client.load_chunks("BF", "copy", &chunks);
        assert_eq!(client.int("BF.CARD copy"), client.int("BF.CARD filter"));
        client.run("DEL copy");
    });
    report.speed(
        &format!("`BF.SCANDUMP` and `BF.LOADCHUNK`, {NAME}"),
        "ms",
        &costs,
        NEVER_SLOWER,
    );
}

fn tiny_filters(report: &mut Report, pair: &Pair) {
    const NAME: &str = "a million tiny filters";
    const PER_ROUND: usize = 1_000_000 / ROUNDS;
    pair.run("FLUSHALL");
    let mut each_key = |label: &str, line: &str, reply_start: &[u8]| {
        let mut costs = Costs::default();
        for round in 0..ROUNDS {
            let mut requests = Requests::default();
            for number in round * PER_ROUND..(round + 1) * PER_ROUND {
                requests.push(
                    &line
                        .replace('#', &number.to_string())
                        .split(' ')
                        .collect::<Vec<_>>(),
                );
            }
            let time = |server| {
                let timed = requests.time(server);
                assert_eq!(
                    timed
                        .replies
                        .windows(reply_start.len())
                        .filter(|reply| *reply == reply_start)
                        .count(),
                    PER_ROUND
                );
                timed.nanoseconds / PER_ROUND as f64
            };
            record(&mut costs, pair.servers().into_iter().map(time).collect());
        }
        report.speed(&format!("{label}, {NAME}"), "ns", &costs, NEVER_SLOWER);
    };
    each_key("`BF.RESERVE`", "BF.RESERVE tiny:# 0.001 50", b"+OK");
    pair.run("FLUSHALL");
    each_key("`BF.ADD` that creates", "BF.ADD tiny:# item", b":1");
    each_key(
        "`BF.INSERT`",
        "BF.INSERT tiny:# NOCREATE ITEMS other",
        b":1",
    );
    each_key("`BF.EXISTS`", "BF.EXISTS tiny:# item", b":1");
    each_key("`BF.CARD`", "BF.CARD tiny:#", b":2");
    each_key("`BF.INFO`", "BF.INFO tiny:#", b"*10");
    each_key("`BF.DEBUG`", "BF.DEBUG tiny:#", b"\nsize:2");
    save_and_load(report, pair, NAME);
}
