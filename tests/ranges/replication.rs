//! Replicas and the AOF end up with the primary's table.

use bloomrange_testkit::{Client, Config, Server, encode, wait_until};

use crate::support::{FAR, fill, info, now, numbered, scan, v};

/// Every kind of write, with ranges that expire as it goes.
fn write_all_kinds(client: &mut Client) {
    fill(client, "t");
    client.load_chunks("IPRANGE", "stale", &numbered(500, Some(1)));
    client.load_chunks("IPRANGE", "emptied", &numbered(500, Some(1)));
    client.run("IPRANGE.DEL emptied ::1");
    client.run("IPRANGE.SET stale 0-4 NX EX 1000 FIELDS v again");
    let mut random = fastrand::Rng::with_seed(1);
    for step in 0..3000 {
        let first = random.u32(..300);
        let range = format!("{first}-{}", first + random.u32(..2));
        let options = [
            "",
            "NX",
            "GT",
            "PX 1",
            "PX 20 GT",
            "PX 5 NX",
            "EX 1000",
            "PXAT 1",
            "XX KEEPTTL",
            "CH PX 9",
            "XX PX 30",
        ];
        client.run(&match random.choice(options).unwrap() {
            _ if step % 5 == 0 => format!("IPRANGE.DEL t {range} {first}"),
            _ if step % 49 == 0 => format!("IPRANGE.DEL t WITHIN {first}-{}", first + 9),
            options => format!("IPRANGE.SET t {range} {options} FIELDS v {step}"),
        });
    }
    client.get_with::<()>(
        "EVAL",
        (
            "redis.call('IPRANGE.SET', KEYS[1], '::7', 'EX', 900)",
            1,
            "t",
        ),
    );
    for line in [
        "MULTI",
        "IPRANGE.SET t ::8 EX 900",
        "IPRANGE.SET stale ::9",
        "EXEC",
    ] {
        client.run(line);
    }
    // Nothing may be left for upkeep to change while digests are compared.
    wait_until("all that is short-lived has gone", || {
        let soon = |record: &Vec<String>| {
            record.get(2).is_some_and(|name| name == "expires-at")
                && record[3].parse::<u64>().unwrap() < now() + 60_000
        };
        !scan(client, "t", 1000).iter().any(soon)
            && ["t", "stale"].map(|key| info(client, key, "expired-ranges")) == [0, 0]
    });
}

#[test]
fn a_replica_follows_every_kind_of_write() {
    let primary = Server::start();
    let replica = primary.start_replica(Config::default());
    write_all_kinds(&mut primary.client());
    replica.await_sync_with(&primary);
    assert_eq!(replica.client().digest(), primary.client().digest());
    assert!(!replica.log().contains("CRITICAL"), "{}", replica.log());
    let late = primary.start_replica(Config::default());
    assert_eq!(late.client().digest(), primary.client().digest());
}

#[test]
fn the_aof_replays_to_the_same_table_before_and_after_a_rewrite() {
    for preamble in ["yes", "no"] {
        let config = Config::default()
            .line("appendonly yes")
            .line("appendfsync no");
        let mut server = config
            .line(&format!("aof-use-rdb-preamble {preamble}"))
            .start();
        write_all_kinds(&mut server.client());
        server
            .client()
            .load_chunks("IPRANGE", "big", &numbered(60_000, None));
        server.assert_aof_replays();
    }
}

#[test]
fn replayed_writes_are_bound_by_neither_the_clock_nor_the_limits() {
    let mut aof = Vec::new();
    for depth in 0..1100 {
        encode(
            &mut aof,
            &[
                "IPRANGE.SET",
                "deep",
                &format!("0-{depth}"),
                "PXAT",
                &FAR.to_string(),
            ],
        );
    }
    encode(
        &mut aof,
        &[
            "IPRANGE.SET",
            "large",
            "1",
            "FIELDS",
            "v",
            &"x".repeat(2 << 20),
        ],
    );
    for address in ["1", "2", "3"] {
        encode(&mut aof, &["IPRANGE.SET", "old", address, "PXAT", "1"]);
    }
    encode(&mut aof, &["IPRANGE.DEL", "old", "2"]);
    // Version 0.1.0 took this from clients.
    encode(&mut aof, &["IPRANGE.SET", "mapped", "::ffff:192.0.2.1/64"]);
    let config = Config::default()
        .line("appendonly yes")
        .line("aof-use-rdb-preamble no")
        // The replica of no server, so that upkeep leaves the expired ranges.
        .line("replicaof 127.0.0.1 0");
    let mut server = config.file("appendonly.aof", &aof).start();
    let check = |client: &mut Client| {
        assert_eq!(client.int("IPRANGE.CARD deep"), 1100);
        assert_eq!(v(client, "large", "1").unwrap().len(), 2 << 20);
        assert_eq!(client.int("IPRANGE.EXISTS mapped ::5"), 1);
    };
    for _ in 0..2 {
        check(&mut server.client());
        assert_eq!(info(&mut server.client(), "old", "expired-ranges"), 2);
        server.client().rewrite_aof();
        server.restart();
    }
    server.client().run("REPLICAOF NO ONE");
    check(&mut server.start_replica(Config::default()).client());
}
