//! One filter over many keys.

use std::process::Command;
use std::thread;

use bloomrange_testkit::{Cluster, Config, Server};

use crate::inputs::items;
use crate::rig::{Outcome, Rig, bloomrange};

const ADD: &str = "add seen --shards 24 --capacity 300000 --error-rate 1e-12";

pub fn run(server: &Server, args: &str, input: &str) -> Outcome {
    Outcome::of(&mut bloomrange(&server.url(), args), input)
}

/// Moves a key's slot as `redis-cli --cluster reshard` does.
fn migrate(cluster: &Cluster, key: &str, from: &Server, to: &Server) {
    let (mut source, mut target) = (from.client(), to.client());
    let slot = source.int(&format!("CLUSTER KEYSLOT {key}"));
    let [from_id, to_id] = [&mut source, &mut target].map(|it| it.get::<String>("CLUSTER MYID"));
    target.run(&format!("CLUSTER SETSLOT {slot} IMPORTING {from_id}"));
    source.run(&format!("CLUSTER SETSLOT {slot} MIGRATING {to_id}"));
    source.run(&format!("MIGRATE 127.0.0.1 {} {key} 0 5000", to.port()));
    for node in [to, from].into_iter().chain(&cluster.primaries) {
        node.client()
            .run(&format!("CLUSTER SETSLOT {slot} NODE {to_id}"));
    }
}

#[test]
fn shards_spread_over_a_cluster_and_are_followed_through_a_reshard() {
    let cluster = Cluster::start(&Config::default(), 3);
    let [first, second, third] = [0, 1, 2].map(|index| &cluster.primaries[index]);
    run(first, ADD, &items(0..100_000)).says("100,000 new");
    run(first, "add {tag} --shards 6", "").says("the nodes hold from 0 to 6 of the shards");
    let moving: Vec<String> = first.client().get("KEYS seen:*");
    assert!((6..=10).contains(&moving.len()), "{moving:?}");
    thread::scope(|scope| {
        scope.spawn(|| {
            moving
                .iter()
                .for_each(|key| migrate(&cluster, key, first, second))
        });
        run(third, "add seen", &items(50_000..300_000)).says("200,000 new");
    });
    assert!(run(first, "check seen", &items(0..310_000)).ok() == items(0..300_000));
    let status = run(second, "status seen*", "");
    assert_eq!(status.says("300,000").ok().lines().count(), 2);
    assert!(!status.ok().contains("outgrown"));

    let copy = Rig::start();
    let to = copy.server.url();
    assert_eq!(
        run(first, &format!("copy seen --to {to}"), "").ok(),
        "seen\n"
    );
    assert_eq!(
        copy.pipe("check seen --missing", items(0..300_001)).ok(),
        "item:300000\n"
    );
    run(first, &format!("copy seen* --to {to}"), "").fails_with("add --replace");
    run(first, &format!("copy seen* --replace --to {to}"), "").says("Copied 1 key");
}

#[test]
fn a_lost_shard_is_an_error() {
    let (mut rig, other) = (Rig::start(), Rig::start());
    rig.pipe(ADD, items(0..1000)).ok();
    rig.client.run("DEL seen:5");
    for args in [ADD, "add seen", "check seen", "check seen --allow-missing"] {
        rig.pipe(args, "a\n")
            .fails_with("the shard 'seen:5' is gone");
    }
    rig.run(&format!("copy seen --to {}", other.server.url()))
        .fails_with("shard 'seen:5' is gone");
    rig.client.run("BF.ADD seen:5 stranger");
    rig.pipe("check seen", "a\n")
        .fails_with("the shard 'seen:5' was lost and made anew");
}

#[test]
fn shards_never_change_in_number_or_take_over_other_keys() {
    let mut rig = Rig::start();
    rig.pipe("add s --shards 3 --ttl 1h", items(0..100)).ok();
    assert!(
        ["s", "s:0", "s:2"]
            .iter()
            .all(|key| rig.client.int(&format!("TTL {key}")) > 3500)
    );
    rig.run("add s --shards 4")
        .fails_with("exists with 3 shards");
    rig.run("add s:0 --shards 1")
        .fails_with("exists with 0 shards");
    rig.client.run("DEL s");
    rig.run("add s --shards 4").fails_with("'s:0' is in use");
    assert_eq!(rig.client.int("DBSIZE"), 3);
}

#[test]
#[ignore = "needs python3, and Node 20.15 or later"]
fn the_manuals_lines_find_an_items_shard() {
    let mut rig = Rig::start();
    let item = "https://example.com/广州";
    rig.pipe("add seen --shards 96", item).ok();
    let manual = include_str!("../../docs/command-line.md");
    for (language, program, last_line) in [
        (
            "python",
            ["python3", "-c"],
            format!("print(shard_key('seen', '{item}', 96))"),
        ),
        (
            "js",
            ["node", "-e"],
            format!("console.log(shardKey('seen', '{item}', 96))"),
        ),
    ] {
        let (_, block) = manual.split_once(&format!("```{language}\n")).unwrap();
        let source = block.split("```").next().unwrap().to_owned() + &last_line;
        let output = Command::new(program[0])
            .args([program[1], &source])
            .output()
            .unwrap();
        let key = String::from_utf8(output.stdout).unwrap();
        assert_eq!(
            rig.client.int(&format!("BF.EXISTS {key} {item}")),
            1,
            "{language}"
        );
    }
}

#[test]
fn only_a_spread_that_could_be_more_even_is_noted() {
    let cluster = Cluster::start(&Config::default(), 3);
    let add = |args: &str| run(&cluster.primaries[0], args, "a\n");
    assert!(
        !add("add one --shards 1")
            .says("Added")
            .stderr
            .contains("even")
    );
    add("add {tag} --shards 4").says("from 0 to 4 of the shards");
}
