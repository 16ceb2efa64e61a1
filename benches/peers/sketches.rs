//! Count-min sketches, top-k and t-digests.

use std::collections::HashMap;

use fastrand::Rng;

use crate::filters::pair::{Pair, record};
use crate::report::{Costs, ROUNDS, Report};
use crate::timing::Requests;

const BATCH: usize = 100;
/// How many items a round has, in batches and singly.
const BATCHED_ITEMS: usize = 500_000;
const SINGLE_CALLS: usize = 50_000;
const ZIPF_ITEMS: usize = 1_000_000;

/// Makes the words for one item.
type Words<'a> = &'a dyn Fn(&mut Rng) -> String;

struct Bench<'a> {
    report: &'a mut Report,
    pair: Pair,
    random: Rng,
}

impl Bench<'_> {
    /// Each of `calls` is lines of commands, and does `units` of work.
    fn time(&mut self, work: &str, calls: usize, units: usize, target: f64, call: Words) {
        let mut costs = Costs::default();
        for _ in 0..ROUNDS {
            let mut requests = Requests::default();
            for _ in 0..calls {
                for line in call(&mut self.random).lines() {
                    requests.push(&Vec::from_iter(line.split(' ')));
                }
            }
            let round = self.pair.servers().into_iter().map(|server| {
                let timed = requests.time(server);
                let has_failed = timed.replies.windows(4).any(|start| {
                    [b"-ERR", b"-CMS", b"-Top", b"-WRO"]
                        .iter()
                        .any(|it| start == *it)
                });
                assert!(!has_failed, "{work} failed");
                timed.nanoseconds / (calls * units) as f64
            });
            record(&mut costs, round.collect());
        }
        self.report.speed(work, "ns", &costs, Some(target));
    }

    fn batched(&mut self, head: &str, detail: &str, target: f64, item: Words) {
        let work = format!("`{}` of {BATCH}{detail}", name(head));
        self.time(&work, BATCHED_ITEMS / BATCH, BATCH, target, &|random| {
            (0..BATCH).fold(head.to_owned(), |line, _| line + " " + &item(random))
        });
    }

    fn singly(&mut self, head: &str, detail: &str, item: Words) {
        let work = format!("`{}` singly{detail}", name(head));
        let call = |random: &mut Rng| format!("{head} {}", item(random));
        self.time(&work, SINGLE_CALLS, 1, 1.0, &call);
    }

    /// For a command that is the same each time. The first of the lines names it.
    fn repeated(&mut self, lines: &str, detail: &str, calls: usize) {
        let work = format!("`{}`{detail}", name(lines));
        self.time(&work, calls, 1, 1.0, &|_| lines.to_owned());
    }
}

fn name(line: &str) -> &str {
    line.split(' ').next().unwrap()
}

fn count_min(bench: &mut Bench) {
    let item = |random: &mut Rng| format!("user:id:{:08x}", random.u32(..));
    let pair = |random: &mut Rng| item(random) + " 1";
    for (key, width, depth, detail, target) in [
        ("large", 1_000_000, 7, ", 1,000,000 by 7", 3.5),
        ("small", 2000, 5, ", 2,000 by 5", 1.2),
    ] {
        bench
            .pair
            .run(&format!("CMS.INITBYDIM {key} {width} {depth}"));
        bench.batched(&format!("CMS.INCRBY {key}"), detail, target, &pair);
        bench.batched(&format!("CMS.QUERY {key}"), detail, target, &item);
        bench.singly(&format!("CMS.INCRBY {key}"), detail, &pair);
        bench.singly(&format!("CMS.QUERY {key}"), detail, &item);
    }
    bench.pair.run("CMS.INITBYDIM sum 2000 5");
    bench.pair.run("CMS.INITBYDIM other 2000 5");
    bench.repeated("CMS.MERGE sum 2 small other", " of two, 2,000 by 5", 500);
    bench.repeated("CMS.INFO small", "", SINGLE_CALLS);
    for line in ["CMS.INITBYDIM new 2000 5", "CMS.INITBYPROB new 0.001 0.01"] {
        bench.repeated(&format!("{line}\nDEL new"), " and `DEL`", SINGLE_CALLS / 5);
    }
}

fn top_k(bench: &mut Bench) {
    let bounds: Vec<f64> = (1..=ZIPF_ITEMS)
        .scan(0.0, |sum, rank| {
            *sum += 1.0 / rank as f64;
            Some(*sum)
        })
        .collect();
    let item = |random: &mut Rng| {
        let draw = random.f64() * bounds[ZIPF_ITEMS - 1];
        format!("item:{}", bounds.partition_point(|&bound| bound < draw))
    };
    let pair = |random: &mut Rng| format!("{} {}", item(random), random.u32(1..100));
    for (key, sizes, detail) in [
        ("short", "50 400 5", ", Zipf items, k 50"),
        ("long", "1000 8000 5", ", Zipf items, k 1,000"),
    ] {
        bench.pair.run(&format!("TOPK.RESERVE {key} {sizes} 0.9"));
        bench.batched(&format!("TOPK.ADD {key}"), detail, 2.0, &item);
    }
    let commands: [(_, Words); 4] = [
        ("ADD", &item),
        ("QUERY", &item),
        ("COUNT", &item),
        ("INCRBY", &pair),
    ];
    for (command, words) in commands {
        let head = format!("TOPK.{command} short");
        bench.singly(&head, ", k 50", words);
        if command != "ADD" {
            bench.batched(&head, ", k 50", 1.0, words);
        }
    }
    bench.repeated("TOPK.LIST short WITHCOUNT", ", k 50", SINGLE_CALLS / 10);
    bench.repeated("TOPK.INFO short", "", SINGLE_CALLS);
    bench.repeated(
        "TOPK.RESERVE new 50 400 5 0.9\nDEL new",
        " and `DEL`",
        SINGLE_CALLS / 5,
    );
}

fn t_digest(bench: &mut Bench) {
    let latency = |random: &mut Rng| (random.f64() * 7.0).exp();
    let value = |random: &mut Rng| format!("{:.3}", latency(random));
    let fraction = |random: &mut Rng| format!("{:.3}", random.f64());
    let rank = |random: &mut Rng| random.u32(..1_000_000).to_string();
    bench.pair.run("TDIGEST.CREATE digest");
    bench.batched("TDIGEST.ADD digest", "", 2.0, &value);
    let in_full = |random: &mut Rng| latency(random).to_string();
    bench.batched("TDIGEST.ADD digest", ", 17 digits", 2.0, &in_full);
    let commands: [(_, Words); 7] = [
        ("ADD", &value),
        ("QUANTILE", &fraction),
        ("CDF", &value),
        ("RANK", &value),
        ("REVRANK", &value),
        ("BYRANK", &rank),
        ("BYREVRANK", &rank),
    ];
    for (command, words) in commands {
        bench.singly(&format!("TDIGEST.{command} digest"), "", words);
    }
    let in_turn = |random: &mut Rng| {
        format!(
            "TDIGEST.ADD digest {}\nTDIGEST.QUANTILE digest 0.99",
            value(random)
        )
    };
    let work = "`TDIGEST.ADD` and `TDIGEST.QUANTILE` in turn";
    bench.time(work, SINGLE_CALLS / 5, 1, 1.0, &in_turn);
    for line in [
        "MIN digest",
        "MAX digest",
        "TRIMMED_MEAN digest 0.1 0.9",
        "INFO digest",
    ] {
        bench.repeated(&format!("TDIGEST.{line}"), "", SINGLE_CALLS);
    }
    let merge = "TDIGEST.MERGE total 2 digest digest OVERRIDE";
    bench.repeated(merge, " of two", SINGLE_CALLS / 10);
    bench.repeated("TDIGEST.RESET total", "", SINGLE_CALLS);
    bench.repeated(
        "TDIGEST.CREATE new\nDEL new",
        " and `DEL`",
        SINGLE_CALLS / 5,
    );
}

/// The timings count only if both servers did the same work.
fn assert_same_totals(pair: &Pair) {
    for (line, field) in [
        ("CMS.INFO large", "count"),
        ("TDIGEST.INFO digest", "Observations"),
    ] {
        let total = |server: &bloomrange_testkit::Server| {
            server.client().get::<HashMap<String, u64>>(line)[field]
        };
        assert!(total(&pair.ours) > (ROUNDS * BATCHED_ITEMS) as u64);
        assert!(
            pair.peer
                .iter()
                .all(|peer| total(peer) == total(&pair.ours))
        );
    }
}

pub fn run(report: &mut Report) {
    let mut bench = Bench {
        pair: Pair::start(report, ""),
        random: Rng::with_seed(1),
        report,
    };
    count_min(&mut bench);
    top_k(&mut bench);
    t_digest(&mut bench);
    assert_same_totals(&bench.pair);
}
