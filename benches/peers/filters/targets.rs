//! The headline rows: batches, single commands and bulk calls on filters of each size.

use std::ops::Range;

use super::pair::{ABSENT, Calls, Expect, Pair};
use crate::report::{Costs, ROUNDS, Report};

const BULK_BATCH: usize = 10_000;
/// The most items that a round of lookups asks about.
const SAMPLE: u64 = 1_000_000;

#[derive(Clone, Copy)]
struct Work {
    name: &'static str,
    items: u64,
    rate: f64,
    reserved: bool,
    module_args: &'static str,
    batch_target: f64,
    single_target: f64,
    bulk_target: Option<f64>,
}

const TEN_MILLION: Work = Work {
    name: "10 million at 0.1%",
    items: 10_000_000,
    rate: 0.001,
    reserved: true,
    module_args: "",
    batch_target: 3.0,
    single_target: 1.2,
    bulk_target: None,
};

pub fn targets(report: &mut Report) {
    floor(report);
    let small = Work {
        name: "100,000 at 1%",
        items: 100_000,
        rate: 0.01,
        batch_target: 1.5,
        single_target: 1.0,
        ..TEN_MILLION
    };
    let grown = Work {
        name: "default filter grown to 5 million",
        items: 5_000_000,
        rate: 0.01,
        reserved: false,
        single_target: 1.0,
        ..TEN_MILLION
    };
    let classic = Work {
        name: "classic layout, 10 million at 0.1%",
        module_args: "bf-layout classic",
        batch_target: 2.0,
        single_target: 1.0,
        ..TEN_MILLION
    };
    for work in [
        small,
        Work {
            bulk_target: Some(12.0),
            ..TEN_MILLION
        },
        grown,
        classic,
    ] {
        measure(report, work);
    }
}

pub fn hundred_million(report: &mut Report) {
    measure(
        report,
        Work {
            name: "100 million at 0.1%",
            items: 100_000_000,
            batch_target: 4.0,
            ..TEN_MILLION
        },
    );
}

/// What the server spends on parsing and replying when there is no filter to ask.
fn floor(report: &mut Report) {
    let pair = Pair::start(report, "");
    for (name, head, batch, items) in [
        (
            "Floor: `BF.EXISTS` on a missing key",
            "BF.EXISTS missing",
            1,
            SAMPLE / 5,
        ),
        (
            "Floor: `BF.MEXISTS` on a missing key",
            "BF.MEXISTS missing",
            100,
            SAMPLE,
        ),
    ] {
        let mut costs = Costs::default();
        (0..ROUNDS).for_each(|_| {
            pair.time(
                &mut costs,
                Calls::new(head, batch, Expect::Absent(0.0)),
                0..items,
            )
        });
        report.speed(name, "ns", &costs, None);
    }
}

/// Each way to call, with the costs of adding, of hits and of misses.
#[derive(Default)]
struct Results {
    batch: [Costs; 3],
    single: [Costs; 3],
    lines: [Costs; 3],
    width: [Costs; 3],
}

/// Each round adds a further part of the items, so that the last leaves the filter full. A small
/// filter is instead filled anew in each round. The lookups come after that.
fn measure(report: &mut Report, work: Work) {
    let (pair, mut results) = (Pair::start(report, work.module_args), Results::default());
    let part =
        |round: u64, parts: u64| work.items * round / parts..work.items * (round + 1) / parts;
    for round in 0..ROUNDS as u64 {
        let is_small = work.items < SAMPLE;
        if is_small || round == 0 {
            reserve(&pair, work);
        }
        let items = if is_small {
            0..work.items
        } else {
            part(round, ROUNDS as u64)
        };
        time_round(&pair, work, &mut results, 0, Expect::New(work.rate), items);
    }
    for round in 0..ROUNDS as u64 {
        let present = match work.items < SAMPLE {
            true => 0..work.items,
            false => part(round, ROUNDS as u64).start..part(round, ROUNDS as u64).start + SAMPLE,
        };
        let absent = ABSENT + round * SAMPLE;
        time_round(&pair, work, &mut results, 1, Expect::AllYes, present);
        time_round(
            &pair,
            work,
            &mut results,
            2,
            Expect::Absent(work.rate),
            absent..absent + SAMPLE,
        );
    }

    let mut rows = |add: &str, exists: &str, costs: &[Costs; 3], target| {
        let names = [
            format!("`{add}`"),
            format!("`{exists}` hits"),
            format!("`{exists}` misses"),
        ];
        for (name, costs) in names.iter().zip(costs) {
            report.speed(&format!("{name}, {}", work.name), "ns", costs, Some(target));
        }
    };
    rows("BF.MADD", "BF.MEXISTS", &results.batch, work.batch_target);
    rows("BF.ADD", "BF.EXISTS", &results.single, work.single_target);
    if let Some(target) = work.bulk_target {
        rows(
            "BF.BULKADD LINES",
            "BF.BULKEXISTS LINES",
            &results.lines,
            target,
        );
        rows(
            "BF.BULKADD WIDTH",
            "BF.BULKEXISTS WIDTH",
            &results.width,
            target,
        );
    }
}

fn reserve(pair: &Pair, work: Work) {
    pair.run("FLUSHALL");
    if work.reserved {
        for key in ["filter", "lines", "width"] {
            pair.run(&format!("BF.RESERVE {key} {} {}", work.rate, work.items));
        }
    }
}

/// `column` is 0 for adds, 1 for hits and 2 for misses.
fn time_round(
    pair: &Pair,
    work: Work,
    results: &mut Results,
    column: usize,
    expect: Expect,
    items: Range<u64>,
) {
    let verb = if column == 0 { "ADD" } else { "EXISTS" };
    let split = items.end - ((items.end - items.start) / 4).min(SAMPLE / 5);
    pair.time(
        &mut results.batch[column],
        Calls::new(&format!("BF.M{verb} filter"), 100, expect),
        items.start..split,
    );
    pair.time(
        &mut results.single[column],
        Calls::new(&format!("BF.{verb} filter"), 1, expect),
        split..items.end,
    );
    if work.bulk_target.is_some() {
        for (costs, tail) in [
            (&mut results.lines[column], "lines LINES"),
            (&mut results.width[column], "width WIDTH 16"),
        ] {
            let head = format!("BF.BULK{verb} {tail}");
            costs
                .ours
                .extend(Calls::new(&head, BULK_BATCH, expect).time(&[&pair.ours], items.clone()));
            costs.peer.extend(results.batch[column].peer.last());
        }
    }
}
