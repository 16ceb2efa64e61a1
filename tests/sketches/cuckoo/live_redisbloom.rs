//! The classic layout beside a running RedisBloom.

use std::fs;
use std::path::Path;

use bloomrange_testkit::{Client, Config, Server};
use fastrand::Rng;

use super::support::*;
use crate::recorded::comparable;

/// RedisBloom to us, whose own layout is not classic, and us to RedisBloom.
fn both_ways() -> [(Config, Config); 2] {
    [
        (Config::redisbloom(), Config::default()),
        (classic(), Config::redisbloom()),
    ]
}

fn payload(client: &mut Client, key: &str) -> Option<Vec<u8>> {
    client.get(&format!("DUMP {key}"))
}

#[track_caller]
fn assert_same(target: &Server, source: &Server) {
    let (target, source) = (&mut target.client(), &mut source.client());
    for key in CHURNED.into_iter().chain(["fixed"]) {
        assert!(payload(target, key) == payload(source, key), "{key}");
    }
    for key in CHURNED {
        assert_holds(target, key, KEPT);
    }
}

fn random_command(random: &mut Rng) -> Vec<String> {
    let mut pick = |words: &[&str]| words[random.usize(..words.len())].to_owned();
    let capacity = pick(&["64", "100", "300", "1000", "3", "1.5"]);
    let options = [
        pick(&[
            "",
            "",
            "BUCKETSIZE 1",
            "bucketsize 3",
            "BUCKETSIZE 9",
            "BUCKETSIZE 0",
        ]),
        pick(&[
            "",
            "",
            "EXPANSION 0",
            "EXPANSION 2",
            "EXPANSION 3",
            "EXPANSION -1",
        ]),
        pick(&[
            "",
            "",
            "MAXITERATIONS 1",
            "MAXITERATIONS 500",
            "MAXITERATIONS x",
        ]),
        pick(&["", "", "", "EXPANSION 1"]),
    ]
    .join(" ");
    let (nx, cursor) = (pick(&["", "NX"]), pick(&["0", "-1", "x"]));
    let key = format!("key{}", random.u8(..6));
    let item = |random: &mut Rng| format!("{}{}", "x".repeat(random.usize(..3) * 7), random.u8(..));
    let many: Vec<_> = (0..random.usize(1..150)).map(|_| item(random)).collect();
    let (one, many) = (item(random), many.join(" "));
    let line = match random.u16(..300) {
        0..2 => format!("DEL {key}"),
        2..40 => format!("CF.RESERVE {key} {capacity} {options}"),
        40..42 => format!("CF.INSERT{nx} {key} CAPACITY {capacity} ITEMS {many}"),
        42..45 => format!("CF.INSERT{nx} {key} NOCREATE ITEMS {many}"),
        45..55 => format!("CF.ADD{nx} {key} {one}"),
        55..60 => format!("CF.EXISTS {key} {one}"),
        60..65 => format!("CF.MEXISTS {key} {many}"),
        65..68 => format!("CF.COMPACT {key}"),
        68..72 => format!("CF.INFO {key}"),
        72..76 => format!("CF.DEBUG {key}"),
        76..78 => format!("CF.SCANDUMP missing {cursor}"),
        78..80 => format!("CF.LOADCHUNK missing {cursor} x"),
        _ => format!("CF.DEL {key} {one}"),
    };
    line.split_whitespace().map(str::to_owned).collect()
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn random_commands_give_the_same_replies_and_bytes() {
    // We differ on purpose at the limit on tables.
    let servers = [Config::redisbloom(), classic()]
        .map(|config| config.line("cf-max-expansions 65536").start());
    let (mut wires, mut random) = (servers.each_ref().map(Server::wire), Rng::with_seed(15));
    for step in 0..100_000 {
        if step == 50_000 {
            (wires.iter_mut()).for_each(|wire| drop(wire.call(&["HELLO", "3"])));
        }
        let command = random_command(&mut random);
        let [theirs, ours] = (wires.each_mut()).map(|it| comparable(&command, &it.call(&command)));
        assert_eq!(ours, theirs, "step {step}: {command:?}");
        if step % 10 == 0 {
            let [theirs, ours] = (wires.each_mut()).map(|it| it.call(&["DUMP", &command[1]]));
            assert!(ours == theirs, "step {step}: {command:?}");
        }
    }
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn filters_move_both_ways_by_rdb_dump_and_chunks() {
    for (from, to) in both_ways() {
        let source = from.start();
        let client = &mut source.client();
        churn(client);
        client.run("SAVE");
        let rdb = fs::read(source.dir().join("dump.rdb")).unwrap();
        assert_same(&to.clone().file("dump.rdb", &rdb).start(), &source);

        let (restored, loaded) = (to.start(), to.start());
        for key in CHURNED.into_iter().chain(["fixed"]) {
            let restore = format!("RESTORE {key} 0");
            (restored.client()).get_with::<()>(&restore, payload(client, key));
            (loaded.client()).load_chunks("CF", key, &client.dump_chunks("CF", key));
        }
        assert_same(&restored, &source);
        assert_same(&loaded, &source);
    }
}

/// Redis 7 and later keep an AOF as a base and the commands since, in a folder.
fn aof(folder: &Path) -> Vec<u8> {
    let files = fs::read_dir(folder.join("appendonlydir")).unwrap();
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "aof"));
    paths.sort();
    (paths.iter().flat_map(|path| fs::read(path).unwrap())).collect()
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn filters_move_both_ways_by_aof_as_commands_and_rewritten() {
    for (from, to) in both_ways() {
        let from = from.line("appendonly yes").line("appendfsync always");
        let source = from.line("aof-use-rdb-preamble no").start();
        churn(&mut source.client());
        for _ in 0..2 {
            let to = to.clone().line("appendonly yes");
            assert_same(
                &to.file("appendonly.aof", &aof(source.dir())).start(),
                &source,
            );
            source.client().rewrite_aof();
        }
    }
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn filters_move_both_ways_by_replication() {
    for (from, to) in both_ways() {
        let primary = from.start();
        let streamed = primary.start_replica(to.clone());
        churn(&mut primary.client());
        streamed.await_sync_with(&primary);
        assert_same(&streamed, &primary);
        assert_same(&primary.start_replica(to), &primary);
    }
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn what_redisbloom_let_pass_is_replayed_as_it_was_read_there() {
    let primary = Config::redisbloom().start();
    let replica = primary.start_replica(Config::default());
    let client = &mut primary.client();
    client.run("CF.RESERVE a 100 ERROR 0.001 EXPANSION 2");
    client.run("CF.RESERVE b 100 CLASSIC x");
    client.run("CF.INSERT c CAP 100 Items x y");
    client.run("CF.INSERTNX c No it y z");
    replica.await_sync_with(&primary);
    for key in ["a", "b", "c"] {
        assert!(
            payload(&mut replica.client(), key) == payload(client, key),
            "{key}"
        );
    }
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn redisbloom_refuses_the_creation_of_a_nested_filter_and_logs_it() {
    let primary = Server::start();
    let replica = primary.start_replica(Config::redisbloom());
    primary.client().run("CF.RESERVE nested 1024 EXPANSION 0");
    replica.await_sync_with(&primary);
    assert_eq!(replica.client().int("EXISTS nested"), 0);
    assert!(replica.log().contains("== CRITICAL =="));
}
