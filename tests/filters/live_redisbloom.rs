//! Beside a running RedisBloom.

use std::fs;

use bloomrange_testkit::{Config, Server, module_path, redisbloom_path};
use fastrand::Rng;

use crate::support::*;

fn random_command(random: &mut Rng) -> Vec<String> {
    let mut pick = |words: &[&str]| words[random.usize(..words.len())].to_owned();
    let rate = pick(&[
        "0.01",
        "0.3",
        "0.00001",
        "1e-12",
        "0.123456789",
        "0.0001",
        "1",
        "x",
    ]);
    let capacity = pick(&["1", "7", "100", "1000", "1.5"]);
    let growth = pick(&[
        "",
        "",
        "NONSCALING",
        "EXPANSION 0",
        "expansion 1",
        "EXPANSION 3",
        "NONSCALING EXPANSION 2",
        "EXPANSION -1",
    ]);
    let field = pick(&[
        "",
        "CAPACITY",
        "size",
        "FILTERS",
        "ITEMS",
        "EXPANSION",
        "nonsense",
    ]);
    let key = format!("key{}", random.u8(..12));
    let item =
        |random: &mut Rng| format!("{}{}", "x".repeat(random.usize(..20)), random.u16(..3000));
    let many: Vec<_> = (0..random.usize(1..150)).map(|_| item(random)).collect();
    let (one, many) = (item(random), many.join(" "));
    let line = match random.u8(..14) {
        0 => format!("DEL {key}"),
        1 | 2 => format!("BF.RESERVE {key} {rate} {capacity} {growth}"),
        3 => format!("BF.INSERT {key} ERROR {rate} CAPACITY {capacity} {growth} ITEMS {many}"),
        4 => format!("BF.INSERT {key} NOCREATE ITEMS {many}"),
        5 => format!("BF.ADD {key} {one}"),
        6 | 7 => format!("BF.MADD {key} {many}"),
        8 => format!("BF.EXISTS {key} {one}"),
        9 => format!("BF.MEXISTS {key} {many}"),
        10 => format!("BF.CARD {key}"),
        11 => format!("BF.INFO {key} {field}"),
        12 => format!("BF.DEBUG {key}"),
        _ => format!("BF.SCANDUMP {key} 0"),
    };
    line.split_whitespace().map(str::to_owned).collect()
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn random_commands_give_the_same_replies_and_bytes_in_the_classic_layout() {
    let peer = Config::redisbloom();
    let servers = [
        peer.start(),
        Config::with_module_args("bf-layout classic").start(),
    ];
    let (mut wires, mut random) = (servers.each_ref().map(Server::wire), Rng::with_seed(5));
    for step in 0..20_000 {
        if step == 10_000 {
            wires
                .iter_mut()
                .for_each(|wire| drop(wire.call(&["HELLO", "3"])));
        }
        let command = random_command(&mut random);
        let [theirs, ours] = wires
            .each_mut()
            .map(|wire| without_size(&command, &wire.call(&command)));
        assert_eq!(ours, theirs, "step {step}: {command:?}");
        if step % 20 == 0 && wires[0].call(&["EXISTS", &command[1]]) == b":1\r\n" {
            let [theirs, ours] = servers.each_ref().map(|server| {
                let mut client = server.client();
                (
                    client.dump_chunks("BF", &command[1]),
                    client.get::<Vec<u8>>(&format!("DUMP {}", command[1])),
                )
            });
            assert!(ours == theirs, "step {step}: {command:?}");
        }
    }
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn the_oldest_filters_hash_and_grow_as_they_do_in_redisbloom() {
    let peer = Config::redisbloom();
    let servers = [
        peer.start(),
        Config::default()
            .file("dump.rdb", &recording("2.0.3.rdb"))
            .start(),
    ];
    let mut chunks = servers[1].client().dump_chunks("BF", "reserved");
    // The option bits: sizes rounded to powers of two, with a 64-bit hash and a 32-bit one.
    for options in [4, 0] {
        chunks[0].1[12] = options;
        let [theirs, ours] = servers.each_ref().map(|server| {
            let mut client = server.client();
            client.run("DEL old");
            client.load_chunks("BF", "old", &chunks);
            add(&mut client, "old", 0..30_000);
            (
                client.get::<Vec<String>>("BF.DEBUG old"),
                client.dump_chunks("BF", "old"),
            )
        });
        assert_eq!(ours.0, theirs.0);
        assert!(ours.1 == theirs.1, "options {options}");
    }
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn a_replica_of_redisbloom_has_every_item_and_serves_after_promotion() {
    let peer = Config::redisbloom();
    let primary = peer.start();
    let mut client = primary.client();
    add(&mut client, "synced", 0..5_000);
    let replica = primary.start_replica(Config::default());
    add(&mut client, "synced", 5_000..9_000);
    add(&mut client, "implicit", 0..9_000);
    client.run("BF.RESERVE stray 0.001 50 EXPANSION 3 PLEASE");
    add(&mut client, "stray", 0..9_000);
    client.get_with::<()>(
        "BF.INSERT short CAP 20000 ERR 0.02 NONSCALE IT",
        items(0..9_000),
    );
    let chunks = client.dump_chunks("BF", "synced");
    client.load_chunks("BF", "chunked", &chunks);
    replica.await_sync_with(&primary);

    let mut promoted = replica.client();
    promoted.run("REPLICAOF NO ONE");
    for key in ["synced", "implicit", "stray", "short", "chunked"] {
        assert!(
            promoted.dump_chunks("BF", key) == client.dump_chunks("BF", key),
            "{key}"
        );
        add(&mut promoted, key, 9_000..15_000);
        assert_holds(&mut promoted, key, 0..15_000);
    }
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn classic_filters_go_back_by_rdb_aof_replication_and_chunks() {
    let peer = Config::redisbloom();
    let ours = Config::with_module_args("bf-layout classic")
        .line("appendonly yes")
        .line("appendfsync always")
        .start();
    let mut client = ours.client();
    let follower = ours.start_replica(peer.clone());
    client.run("BF.RESERVE large 0.001 10000000 EXPANSION 3");
    add(&mut client, "large", 0..3_000);
    add(&mut client, "grown", 0..3_000);
    client.await_children();
    client.run("SAVE");
    follower.await_sync_with(&ours);

    let file = |name| fs::read(ours.dir().join(name)).unwrap();
    let from_rdb = peer.clone().file("dump.rdb", &file("dump.rdb")).start();
    let aof = file("appendonlydir/appendonly.aof.1.incr.aof");
    let from_aof = peer
        .clone()
        .line("appendonly yes")
        .file("appendonly.aof", &aof)
        .start();
    let from_chunks = peer.start();
    for key in ["large", "grown"] {
        let chunks = client.dump_chunks("BF", key);
        from_chunks.client().load_chunks("BF", key, &chunks);
        for server in [&follower, &from_rdb, &from_aof, &from_chunks] {
            assert!(server.client().dump_chunks("BF", key) == chunks, "{key}");
        }
    }
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn redisbloom_refuses_a_blocked_filter() {
    let peer = Config::redisbloom();
    let (ours, theirs) = (Server::start(), peer.start());
    let (mut client, mut other) = (ours.client(), theirs.client());
    add(&mut client, "blocked", 0..1_000);
    for chunk in client.dump_chunks("BF", "blocked") {
        other.error_with("BF.LOADCHUNK blocked", &chunk);
        other.error_with("BF.LOADCHUNK blocked 1", &chunk.1);
    }
    other.error_with("RESTORE blocked 0", client.get::<Vec<u8>>("DUMP blocked"));
    other.error("BF.RESERVE blocked 1e-2 100 EXPANSION 2 BLOCKED 1");
    other.error("BF.RESERVE blocked 1e-2 100 EXPANSION 0 BLOCKED 1");
    assert_eq!(other.int("DBSIZE"), 0);

    client.run("SAVE");
    let refused = peer
        .file("dump.rdb", &fs::read(ours.dir().join("dump.rdb")).unwrap())
        .try_start();
    assert!(refused.err().is_some_and(|log| log.contains("br-filter")));
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn beside_redisbloom_it_needs_bf_commands_no_and_the_log_says_so() {
    let peer = Config::redisbloom();
    let log = peer
        .clone()
        .module(&module_path(), "")
        .try_start()
        .err()
        .unwrap();
    assert!(
        log.contains("Remove that module") && log.contains("bf-commands no"),
        "{log}"
    );

    let ours_first =
        Config::with_module_args("bf-commands no").module(&redisbloom_path().unwrap(), "");
    for config in [peer.module(&module_path(), "bf-commands no"), ours_first] {
        let mut server = config.start();
        server.client().run("BF.ADD theirs a");
        server.client().run("IPRANGE.SET ours 10.0.0.0/8");
        server.save_and_restart();
        assert_eq!(server.client().int("BF.EXISTS theirs a"), 1);
        assert_eq!(server.client().int("IPRANGE.EXISTS ours 10.1.2.3"), 1);
    }
}
