//! Cuckoo filters beside RedisBloom's: batches, every command singly, memory and wrong answers.

use bloomrange_testkit::Server;

use crate::filters::pair::{ABSENT, Calls, Expect, Pair, record};
use crate::report::{Ceiling, Costs, ROUNDS, Report};
use crate::timing::Requests;

const RESERVED: u64 = 10_000_000;
const GROWN: u64 = 5_000_000;
const BATCH: usize = 100;
/// How many items a round of batched lookups asks about, and a round of single commands.
const SAMPLE: u64 = 1_000_000;
const SINGLES: u64 = 100_000;
const NEVER_SLOWER: Option<f64> = Some(1.0);

pub fn run(report: &mut Report) {
    for (layout, module_args, target) in [("", "", 3.0), ("classic ", "bf-layout classic", 2.5)] {
        let pair = Pair::start(report, module_args);
        let name = format!("{layout}filter of 10 million");
        batches(report, &pair, &name, target);
        if layout.is_empty() {
            size_and_error(report, &pair, "10 million reserved", ("MB", 1e6), 16.0);
        }
        singles(report, &pair, &name);
        small_filters(report, &pair, layout);
    }
    grown(report);
}

/// Leaves `filter` full.
fn batches(report: &mut Report, pair: &Pair, name: &str, target: f64) {
    let mut costs: [Costs; 4] = Default::default();
    for _ in 0..ROUNDS {
        pair.run("DEL filter");
        pair.run(&format!("CF.RESERVE filter {RESERVED}"));
        let calls = [
            ("CF.INSERT filter ITEMS", Expect::AllYes, 0..RESERVED),
            (
                "CF.MEXISTS filter",
                Expect::AllYes,
                RESERVED / 2 - SAMPLE / 2..RESERVED / 2 + SAMPLE / 2,
            ),
            (
                "CF.MEXISTS filter",
                Expect::Absent(0.01),
                ABSENT..ABSENT + SAMPLE,
            ),
            ("CF.INSERTNX filter ITEMS", Expect::Absent(0.0), 0..SAMPLE),
        ];
        for (costs, (head, expect, numbers)) in costs.iter_mut().zip(calls) {
            pair.time(costs, Calls::new(head, BATCH, expect), numbers);
        }
    }
    let rows = [
        ("`CF.INSERT` of 100", Some(target)),
        ("`CF.MEXISTS` of 100, hits", Some(target)),
        ("`CF.MEXISTS` of 100, misses", Some(target)),
        ("`CF.INSERTNX` of 100, present", NEVER_SLOWER),
    ];
    for ((work, target), costs) in rows.into_iter().zip(costs) {
        report.speed(&format!("{work}, {name}"), "ns", &costs, target);
    }
}

/// As many items are deleted as added, so the filter stays as full as it was reserved to be.
fn singles(report: &mut Report, pair: &Pair, name: &str) {
    let rows = [
        ("EXISTS", ", hits", Expect::AllYes, 0, SINGLES),
        ("EXISTS", ", misses", Expect::Absent(0.01), ABSENT, SINGLES),
        ("COUNT", "", Expect::New(0.01), SAMPLE, SINGLES),
        ("DEL", "", Expect::AllYes, 2 * SAMPLE, 2 * SINGLES),
        ("ADD", "", Expect::AllYes, RESERVED, SINGLES),
        ("ADDNX", "", Expect::New(0.01), RESERVED + SAMPLE, SINGLES),
    ];
    let mut costs = rows.map(|_| Costs::default());
    for round in 0..ROUNDS as u64 {
        for (costs, (command, _, expect, start, count)) in costs.iter_mut().zip(rows) {
            let (head, start) = (format!("CF.{command} filter"), start + round * count);
            pair.time(costs, Calls::new(&head, 1, expect), start..start + count);
        }
    }
    for ((command, case, ..), costs) in rows.into_iter().zip(costs) {
        let work = format!("`CF.{command}`{case}, {name}");
        report.speed(&work, "ns", &costs, NEVER_SLOWER);
    }
}

/// The commands that take a whole filter, on many small ones.
fn small_filters(report: &mut Report, pair: &Pair, layout: &str) {
    const KEYS: usize = 50_000;
    let lines = [
        ("`CF.RESERVE`", "CF.RESERVE reserved:# 1000"),
        ("`CF.ADD` that creates", "CF.ADD key:# item"),
        ("`CF.INFO`", "CF.INFO key:#"),
        ("`CF.DEBUG`", "CF.DEBUG key:#"),
        ("`CF.COMPACT`", "CF.COMPACT key:#"),
    ];
    let whole = ["`CF.SCANDUMP`", "`CF.LOADCHUNK`", "Save and load"];
    let mut costs: [Costs; 8] = Default::default();
    let time = |server: &Server, commands: &[Vec<Vec<u8>>]| {
        let mut requests = Requests::default();
        for key in 0..KEYS {
            for words in commands {
                let mut words = words.clone();
                words[1].extend(key.to_string().bytes());
                requests.push(&words);
            }
        }
        let timed = requests.time(server);
        assert!(!timed.replies.starts_with(b"-"), "{:?}", commands[0]);
        timed.nanoseconds / KEYS as f64
    };
    let words = |line: &str| Vec::from_iter(line.replace('#', "").split(' ').map(Vec::from));
    for _ in 0..ROUNDS {
        pair.run("FLUSHALL SYNC");
        let mut rounds = vec![Vec::new(); costs.len()];
        for server in pair.servers() {
            let mut times = lines.map(|(_, line)| time(server, &[words(line)])).to_vec();
            let chunks = server.client().dump_chunks("CF", "key:0");
            let cursors = chunks.iter().map(|(cursor, _)| &**cursor);
            let dump = |cursor| words(&format!("CF.SCANDUMP key:# {cursor}"));
            times.push(time(
                server,
                &Vec::from_iter(["0"].into_iter().chain(cursors).map(dump)),
            ));
            let load = |(cursor, data): &(String, Vec<u8>)| {
                [
                    words(&format!("CF.LOADCHUNK copy:# {cursor}")),
                    vec![data.clone()],
                ]
                .concat()
            };
            times.push(time(server, &Vec::from_iter(chunks.iter().map(load))));
            let before = server.cpu_time();
            server.client().run("DEBUG RELOAD");
            times.push((server.cpu_time() - before).as_nanos() as f64 / (3 * KEYS) as f64);
            (rounds.iter_mut().zip(times)).for_each(|(round, time)| round.push(time));
        }
        (costs.iter_mut().zip(rounds)).for_each(|(costs, round)| record(costs, round));
    }
    for (work, costs) in lines.map(|line| line.0).iter().chain(&whole).zip(costs) {
        let work = format!("{work}, each of many small {layout}filters");
        report.speed(&work, "ns", &costs, NEVER_SLOWER);
    }
}

/// RedisBloom's default filter stops at about 30,000 items, so only ours goes on.
fn grown(report: &mut Report) {
    let mut pair = Pair::start(report, "");
    let add = Calls::new("CF.ADD filter", 1, Expect::AllYes);
    add.time(&pair.servers(), 0..30_000);
    size_and_error(
        report,
        &pair,
        "default filter grown to 30,000",
        ("bytes an item", 30e3),
        6.0,
    );
    pair.peer = None;
    let name = "default filter grown to 5 million";
    for (work, head, expect, numbers) in [
        (
            "`CF.INSERT` of 100",
            "CF.INSERT filter ITEMS",
            Expect::AllYes,
            30_000..GROWN,
        ),
        (
            "`CF.MEXISTS` of 100, hits",
            "CF.MEXISTS filter",
            Expect::AllYes,
            0..GROWN,
        ),
        (
            "`CF.MEXISTS` of 100, misses",
            "CF.MEXISTS filter",
            Expect::Absent(0.01),
            ABSENT..ABSENT + SAMPLE,
        ),
    ] {
        let times = Calls::new(head, BATCH, expect).time(&pair.servers(), numbers);
        report.figure(&format!("{work}, {name}"), "ns", times[0]);
    }
    size_and_error(report, &pair, name, ("bytes an item", GROWN as f64), 6.0);

    const LEFT: u64 = GROWN / 10;
    let times = Calls::new("CF.DEL filter", 1, Expect::AllYes).time(&pair.servers(), LEFT..GROWN);
    report.figure(&format!("`CF.DEL` of nine tenths, {name}"), "ns", times[0]);
    let size = pair.memory("filter").0 / LEFT as f64;
    report.figure(
        "Memory: cuckoo, the tenth that is left",
        "bytes an item",
        size,
    );
}

fn size_and_error(report: &mut Report, pair: &Pair, name: &str, unit: (&str, f64), most: f64) {
    let ((unit, bytes), (ours, peer)) = (unit, pair.memory("filter"));
    let (work, most) = (format!("Memory: cuckoo, {name}"), Ceiling::Amount(most));
    report.memory(
        &work,
        unit,
        ours / bytes,
        peer.map(|peer| peer / bytes),
        most,
    );

    let absent: Vec<_> = (0..SAMPLE / 2)
        .map(|number| format!("absent:{number}"))
        .collect();
    let percent_wrong = |server: &Server| {
        let found: Vec<bool> = server.client().get_with("CF.MEXISTS filter", &absent);
        100.0 * found.iter().filter(|&&found| found).count() as f64 / found.len() as f64
    };
    let (ours, peer) = (
        percent_wrong(&pair.ours),
        pair.peer.as_ref().map(percent_wrong),
    );
    report.memory(
        &format!("Wrong: cuckoo, {name}"),
        "%",
        ours,
        peer,
        Ceiling::Amount(1.0),
    );
}
