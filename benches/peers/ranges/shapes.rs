//! Work that has no target: other commands, IPv6, nesting, and saving and loading.

use std::net::IpAddr;

use bloomrange_iptable::{Address, Range};
use bloomrange_testkit::Server;

use super::checked::Checked;
use super::tables::load;
use crate::report::{Costs, ROUNDS, Report};

const RANGES: u32 = 1_000_000;
const PROBES: usize = 100_000;

/// Row `n`, whose `v` is `n % 50_000`. The address before it is in a gap.
type Shape = fn(u32) -> Range;

pub fn run(report: &mut Report) {
    const NETWORK: u128 = 0x2001_0db8 << 96;
    let shapes: [(&str, Shape); 3] = [
        ("IPv4", |n| {
            Range::v4(1 + 4000 * n, 4000 * n + 1 + n % 3000).unwrap()
        }),
        ("IPv6 /64s", |n| {
            Range::cidr(
                Address::v6(NETWORK + (u128::from(n * 1001) << 64)).into(),
                64,
            )
            .unwrap()
        }),
        ("IPv6 addresses", |n| {
            Address::v6(NETWORK + u128::from(n) * 0x09e3_779b_97f4_a7c1_5f39).into()
        }),
    ];
    for (name, shape) in shapes {
        table(report, &format!("a million {name}"), shape);
    }
    for depth in [4, 32, 256] {
        nested(report, depth);
    }
}

fn row(report: &mut Report, work: String, mut cost: impl FnMut() -> f64) {
    let costs = Costs {
        ours: (0..ROUNDS).map(|_| cost()).collect(),
        peer: Vec::new(),
    };
    report.speed(&work, "ns", &costs, None);
}

fn table(report: &mut Report, name: &str, shape: Shape) {
    let server = Server::start();
    let value = |n: u32| (n % 50_000).to_string();
    row(
        report,
        format!("IPRANGE.LOADCHUNK, a range, {name}"),
        || {
            server.client().run("DEL t");
            load(
                &server,
                "t",
                (0..RANGES).map(|n| (shape(n), value(n), None)),
            ) / f64::from(RANGES)
        },
    );
    let timed = |work: &dyn Fn()| {
        let before = server.cpu_time();
        work();
        (server.cpu_time() - before).as_nanos() as f64 / f64::from(RANGES)
    };
    for (work, line) in [
        ("SAVE", "SAVE"),
        ("Loading an RDB file", "DEBUG RELOAD NOSAVE"),
    ] {
        row(report, format!("{work}, a range, {name}"), || {
            timed(&|| server.client().run(line))
        });
    }
    row(report, format!("IPRANGE.SCANDUMP, a range, {name}"), || {
        timed(&|| assert!(!server.client().dump_chunks("IPRANGE", "t").is_empty()))
    });

    let mut random = fastrand::Rng::with_seed(1);
    let probes: Vec<_> = (0..PROBES).map(|_| random.u32(..RANGES)).collect();
    for batch in [1, 10, 100, 10_000] {
        let hits = probes.iter().map(|&n| (shape(n).last(), Some(value(n))));
        let work = lookups(hits.collect(), batch);
        row(report, format!("IPRANGE.MGET of {batch}, {name}"), || {
            work.time(&server) / PROBES as f64
        });
    }

    let mut numbers: Vec<_> = (0..RANGES / 5).collect();
    for order in ["ascending", "descending", "random"] {
        match order {
            "descending" => numbers.reverse(),
            "random" => random.shuffle(&mut numbers),
            _ => {}
        }
        let mut work = Checked::default();
        for &n in &numbers {
            work.requests.push(&[
                "IPRANGE.SET",
                "u",
                &shape(n).to_string(),
                "FIELDS",
                "v",
                &value(n),
            ]);
            work.expected.extend(b":1\r\n");
        }
        row(
            report,
            format!("IPRANGE.SET in {order} order, a fifth of {name}"),
            || {
                server.client().run("DEL u");
                work.time(&server) / numbers.len() as f64
            },
        );
    }
}

/// 1,000 piles of ranges that share a start. Range `level` of a pile is `level + 1` long.
fn nested(report: &mut Report, depth: u32) {
    let server = Server::start();
    let range = |pile: u32, level| Range::v4(pile << 10, (pile << 10) + level).unwrap();
    let places = (0..1000).flat_map(|pile| (0..depth).map(move |level| (pile, level)));
    load(
        &server,
        "t",
        places.map(|(pile, level)| (range(pile, level), level.to_string(), None)),
    );
    let mut random = fastrand::Rng::with_seed(1);
    let probes = (0..PROBES).map(|_| {
        let (pile, level) = (random.u32(..1000), random.u32(..=depth));
        (
            range(pile, level).last(),
            (level < depth).then(|| level.to_string()),
        )
    });
    let work = lookups(probes.collect(), 100);
    row(
        report,
        format!("IPRANGE.MGET of 100, ranges nested {depth} deep"),
        || work.time(&server) / PROBES as f64,
    );
}

fn lookups(probes: Vec<(IpAddr, Option<String>)>, batch: usize) -> Checked {
    let found = |(ip, value): (IpAddr, Option<String>)| (ip.into(), value.map(|v| vec![Some(v)]));
    let (probes, mut work) = (
        Vec::from_iter(probes.into_iter().map(found)),
        Checked::default(),
    );
    probes
        .chunks(batch)
        .for_each(|probes| work.push_mget(probes, &["v"]));
    work
}
