//! `EX`, `NOCREATE` and `TEXT`, how numbers are spelt, and the counters in `INFO`.

use bloomrange_testkit::{Config, Server, encode};

use crate::support::*;

#[test]
fn ex_gives_a_ttl_only_to_the_key_that_its_command_creates() {
    let server = Server::start();
    let mut client = server.client();
    client.run("BF.RESERVE reserved 0.01 100 EX 1000");
    client.run("BF.INSERT inserted WINDOW 60 EX 1000 ITEMS a");
    client.run("BF.ADD plain a");
    for key in ["reserved", "inserted", "plain"] {
        client.run(&format!("BF.INSERT {key} EX 5 ITEMS b"));
    }
    let ttls = ["reserved", "inserted", "plain"].map(|key| client.int(&format!("TTL {key}")));
    assert!(matches!(ttls, [900..=1000, 900..=1000, -1]), "{ttls:?}");
    for seconds in ["0", "-1", "1.5", "4294967296", ""] {
        let error = client.error(&format!("BF.RESERVE new 0.01 100 EX {seconds}"));
        assert!(error.starts_with("ERR EX takes seconds"), "{error}");
    }
}

#[test]
fn in_redisblooms_aof_ex_is_short_for_expansion() {
    let mut aof = Vec::new();
    encode(&mut aof, &["BF.INSERT", "key", "EX", "4", "ITEMS", "a"]);
    let server = Config::default()
        .line("appendonly yes")
        .file("appendonly.aof", &aof)
        .start();
    let mut client = server.client();
    assert_eq!(
        (
            field(&mut client, "key", "Expansion rate"),
            client.int("TTL key")
        ),
        (4, -1)
    );
}

#[test]
fn nocreate_makes_a_missing_key_an_error_and_text_gives_a_character_an_item() {
    let server = Server::start();
    let mut client = server.client();
    for command in ["BF.BULKADD", "BF.BULKEXISTS"] {
        assert_eq!(
            client.error(&format!("{command} key nocreate LINES a")),
            "ERR not found"
        );
    }
    assert_eq!(
        client.get::<String>("BF.BULKEXISTS key TEXT WIDTH 1 ab"),
        "00"
    );
    assert_eq!(
        client.get::<String>("BF.BULKADD key TEXT WIDTH 1 aba"),
        "110"
    );
    assert_eq!(
        client.get::<String>("BF.BULKEXISTS key TEXT NOCREATE WIDTH 1 cab"),
        "011"
    );
    client.run("BF.RESERVE many 1e-9 3000");
    add(&mut client, "many", 0..1500);
    let answers: String =
        client.get_with("BF.BULKEXISTS many TEXT LINES", items(0..3000).join("\n"));
    assert_eq!(answers, "1".repeat(1500) + &"0".repeat(1500));
    assert_eq!(
        client.error("BF.BULKEXISTS key AT 1 LINES a"),
        "ERR AT is only for adding"
    );
}

#[test]
fn a_number_that_the_server_would_refuse_is_refused() {
    let server = Server::start();
    let mut client = server.client();
    for number in ["+5", "05", "5.0"] {
        assert!(
            client
                .error(&format!("INCRBY counter {number}"))
                .contains("not an integer")
        );
        for line in [
            "BF.RESERVE key 0.01 #",
            "BF.INSERT key EXPANSION # ITEMS a",
            "BF.BULKADD key WIDTH # abcde",
            "IPRANGE.SET key 1 EX #",
        ] {
            client.error(&line.replace('#', number));
        }
    }
    assert_eq!(client.int("DBSIZE"), 0);
}

#[test]
fn numbers_that_the_first_release_took_still_replay_from_its_aof() {
    let mut aof = Vec::new();
    for line in [
        "BF.RESERVE key 1e-2 50 EXPANSION 2 BLOCKED 1",
        "BF.INSERT key CAPACITY 050 EXPANSION +2 ITEMS item:0",
        "BF.BULKADD key WIDTH +6 item:1item:2",
        "IPRANGE.SET bans 192.0.2.1 PXAT 04102444800000",
    ] {
        encode(&mut aof, &Vec::from_iter(line.split(' ')));
    }
    let server = Config::default()
        .line("appendonly yes")
        .file("appendonly.aof", &aof)
        .start();
    let mut client = server.client();
    assert_holds(&mut client, "key", 0..3);
    assert_eq!(client.int("IPRANGE.EXISTS bans 192.0.2.1"), 1);
    client.error("BF.BULKADD key WIDTH +6 item:1");
}

#[test]
fn info_counts_filters_made_from_the_defaults_grown_and_full() {
    let server = Server::start();
    let mut client = server.client();
    add(&mut client, "implicit", 0..500);
    client.run("BF.INSERT sized CAPACITY 1000 ITEMS a");
    client.run("BF.RESERVE fixed 1e-9 1 NONSCALING");
    client.run("BF.ADD fixed a");
    client.error("BF.ADD fixed b");
    let counts = ["created_from_defaults", "grown", "refused_as_full"]
        .map(|name| client.info_number(&format!("bloomrange_filters_{name}")));
    assert_eq!(counts, [1, 2, 1]);
}
