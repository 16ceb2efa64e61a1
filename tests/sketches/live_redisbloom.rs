//! Beside a running RedisBloom, with seeded commands that keep clear of its faults and of chance.

use std::fs;

use bloomrange_testkit::{Config, Server, Wire};
use fastrand::Rng;

use crate::recorded::comparable;

struct Both([Wire; 2]);

impl Both {
    fn new(servers: [&Server; 2], protocol: &str) -> Self {
        let mut wires = servers.map(Server::wire);
        for wire in &mut wires {
            wire.call(&["HELLO", protocol]);
        }
        Self(wires)
    }

    #[track_caller]
    fn ask(&mut self, lines: &str) {
        for line in lines.lines() {
            let command: Vec<_> = line.split_whitespace().map(str::to_owned).collect();
            let [ours, theirs] =
                (self.0.each_mut()).map(|wire| comparable(&command, &wire.call(&command)));
            assert_eq!(ours, theirs, "{line}");
        }
    }
}

fn pick<'a>(random: &mut Rng, words: &'a str) -> &'a str {
    random.choice(words.split('|').collect::<Vec<_>>()).unwrap()
}

fn several(random: &mut Rng, most: usize, word: impl Fn(&mut Rng) -> String) -> String {
    let words: Vec<_> = (0..random.usize(2..most)).map(|_| word(random)).collect();
    words.join(" ")
}

fn item(random: &mut Rng) -> String {
    format!("{}{}", "x".repeat(random.usize(..6)), random.u8(..12))
}

fn pair(random: &mut Rng) -> String {
    format!("{} {}", item(random), pick(random, "1|1|2|9|300"))
}

/// No two are equal: RedisBloom's sort leaves equal means in an order of its own.
fn value(random: &mut Rng) -> String {
    ((random.f64() * 9.0).exp() - 20.0).to_string()
}

fn counting_command(random: &mut Rng) -> String {
    let [sketch, a, b] =
        [(); 3].map(|()| pick(random, "cms:0|cms:1|cms:2|cms:3|cms:0|cms:1|top:0"));
    let top = pick(random, "top:0|top:1|top:2|top:3|top:1|top:2|cms:0");
    let (items, pairs) = (several(random, 40, item), several(random, 40, pair));
    let mut pick = |words| pick(random, words);
    match pick("del|dim|prob|incr|incr|bad|query|merge|merge|info|reserve|add|add|by|ask|list") {
        "del" => format!("DEL {}", if pick("a|b") == "a" { sketch } else { top }),
        "dim" => format!(
            "CMS.INITBYDIM {sketch} {} {}",
            pick("20|20|20|0|x"),
            pick("9|9|9|1|-1")
        ),
        "prob" => format!(
            "CMS.INITBYPROB {sketch} {} {}",
            pick("0.1|0.1|1|x"),
            pick("0.002|0.5|0|1e-60")
        ),
        "incr" => format!("CMS.INCRBY {sketch} {pairs}"),
        "bad" => format!("CMS.INCRBY {sketch} a {}", pick("0|-1|x|+1|1 b|3000000000")),
        "query" => format!("CMS.QUERY {sketch} {items}"),
        "merge" => {
            let weights = pick("||WEIGHTS 1 0|weights 2 -1|WEIGHTS 1|WEIGHTS 1 x|extra");
            format!(
                "CMS.MERGE {sketch} {} {a} {b} {weights}",
                pick("2|2|2|2|1|3|0|x")
            )
        }
        "info" => pick("CMS.INFO|TOPK.INFO").to_owned() + " " + sketch,
        "reserve" => {
            let sizes = pick("8 7 1|30 3 1|40 16 1e-300|300 2 1e-300|0 1 1|1 1 0|1 1");
            let k = pick("1|4|20|0|4294967296");
            // While its list has room, RedisBloom also lists items that hold no cell.
            let fill: String = (1..=20).map(|n| format!(" first{n} {n}")).collect();
            format!("TOPK.RESERVE {top} {k} {sizes}\nTOPK.INCRBY {top}{fill}")
        }
        "add" => format!("TOPK.ADD {top} {items}"),
        "by" => format!("TOPK.INCRBY {top} {pairs} {}", pick("||a|a -1")),
        "ask" => format!("TOPK.{} {top} {items}", pick("QUERY|COUNT")),
        _ => format!("TOPK.LIST {top} {}", pick("|WITHCOUNT|with|x|a b")),
    }
}

/// RedisBloom's reads change a digest, so each is built whole before it is asked anything.
fn build_digests(both: &mut Both, random: &mut Rng, names: [&str; 3]) {
    for name in names {
        both.ask(&format!("DEL {name}"));
        let option = pick(random, "|COMPRESSION 5|COMPRESSION 20|compression 300");
        both.ask(&format!("TDIGEST.CREATE {name} {option}"));
        for _ in 0..random.usize(..6) {
            let most = random.choice([4, 50, 1500]).unwrap();
            both.ask(&format!(
                "TDIGEST.ADD {name} {}",
                several(random, most, value)
            ));
            both.ask(&format!("TDIGEST.INFO {name}"));
        }
    }
    let [target, a, b] = names;
    let options = pick(
        random,
        "|||OVERRIDE|COMPRESSION 50|OVERRIDE COMPRESSION 9|COMPRESSION|x",
    );
    both.ask(&format!("TDIGEST.MERGE {target} 2 {a} {b} {options}"));
    both.ask(&format!("TDIGEST.INFO {target}"));
}

fn ask_digest(both: &mut Both, random: &mut Rng, name: &str) {
    let fractions = several(random, 30, |random| random.f64().to_string());
    let ranks = several(random, 30, |random| (random.u32(..60).pow(2)).to_string());
    let values = several(random, 30, value);
    for (question, arguments) in [
        ("MIN", ""),
        ("MAX", ""),
        ("QUANTILE", &format!("0 1 {fractions}")),
        ("CDF", &format!("-inf {values}")),
        ("RANK", &values),
        ("REVRANK", &values),
        ("BYRANK", &ranks),
        ("BYREVRANK", &ranks),
        (
            "TRIMMED_MEAN",
            pick(random, "0 1|0.1 0.9|0.333 0.334|0.99 1"),
        ),
    ] {
        both.ask(&format!("TDIGEST.{question} {name} {arguments}"));
    }
}

const DIGESTS: [&str; 3] = ["digest:0", "digest:1", "digest:2"];

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn random_commands_get_the_same_replies() {
    for (seed, protocol) in [(1, "2"), (2, "3")] {
        let (ours, theirs) = (Server::start(), Config::redisbloom().start());
        let (mut both, mut random) = (Both::new([&ours, &theirs], protocol), Rng::with_seed(seed));
        for _ in 0..6000 {
            both.ask(&counting_command(&mut random));
        }
        for _ in 0..100 {
            build_digests(&mut both, &mut random, DIGESTS);
            DIGESTS
                .iter()
                .for_each(|name| ask_digest(&mut both, &mut random, name));
        }
    }
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn every_probability_gives_the_same_depth() {
    let (ours, theirs) = (Server::start(), Config::redisbloom().start());
    let mut both = Both::new([&ours, &theirs], "2");
    for power in 1..140 {
        for probability in [
            0.5_f64.powi(power),
            0.6_f64.powi(power),
            0.1_f64.powi(power),
        ] {
            both.ask(&format!(
                "CMS.INITBYPROB {probability:e} 0.3 {probability:e}"
            ));
            both.ask(&format!("CMS.INFO {probability:e}"));
        }
    }
}

fn started_from(server: &Server, config: Config) -> Server {
    server.client().run("SAVE");
    let file = fs::read(server.dir().join("dump.rdb")).unwrap();
    config.file("dump.rdb", &file).start()
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn each_loads_the_others_file_and_answers_alike() {
    let classic = Config::with_module_args("bf-layout classic");
    for seed in 0..8 {
        let (ours, theirs) = (classic.start(), Config::redisbloom().start());
        let (mut both, mut random) = (Both::new([&ours, &theirs], "2"), Rng::with_seed(seed));
        (0..300).for_each(|_| both.ask(&counting_command(&mut random)));
        build_digests(&mut both, &mut random, DIGESTS);
        let copies = [
            started_from(&ours, Config::redisbloom()),
            started_from(&theirs, classic.clone()),
        ];
        for servers in [[&ours, &copies[0]], [&copies[1], &theirs]] {
            let mut both = Both::new(servers, "2");
            DIGESTS
                .iter()
                .for_each(|name| ask_digest(&mut both, &mut random, name));
            (0..300).for_each(|_| both.ask(&counting_command(&mut random)));
        }
    }
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn redisbloom_takes_what_only_we_save() {
    let ours = Server::start();
    let (mut client, mut random) = (ours.client(), Rng::with_seed(1));
    for line in [
        "TDIGEST.CREATE lone",
        "TDIGEST.ADD lone 123",
        "TDIGEST.CREATE unmerged",
    ] {
        client.run(line);
    }
    let values: Vec<_> = (0..5000).map(|_| value(&mut random)).collect();
    client.get_with::<()>("TDIGEST.ADD unmerged", values);
    client.run("TOPK.RESERVE contested 20");
    client.get_with::<()>(
        "TOPK.ADD contested",
        Vec::from_iter((0..9000).map(|n| n * n % 997)),
    );
    client.get_with::<()>("TOPK.INCRBY contested", &["a\0b", "5000"]);

    let theirs = started_from(&ours, Config::redisbloom());
    let mut both = Both::new([&ours, &theirs], "2");
    both.ask("TOPK.QUERY contested a\0b a 1 4 9 16");
    both.ask("TOPK.COUNT contested a\0b a 1 4 9 16");
    both.ask("TDIGEST.QUANTILE lone 0.5");
    // Until its next add, RedisBloom answers from the nodes that we would merge first.
    let [median]: [f64; 1] = theirs.client().get("TDIGEST.QUANTILE unmerged 0.5");
    let [fraction]: [f64; 1] = client.get(&format!("TDIGEST.CDF unmerged {median}"));
    assert!((fraction - 0.5).abs() < 0.05, "{fraction}");
    for name in ["lone", "unmerged"] {
        both.ask(&format!("TDIGEST.ADD {name} 200"));
        ask_digest(&mut both, &mut random, name);
    }
}
