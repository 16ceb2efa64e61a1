//! `TOPK.*` where RedisBloom has faults, and at its limits.

use bloomrange_testkit::{Config, Server, encode};

use crate::support::Field::{Bytes, Double, Unsigned};
use crate::support::*;

#[test]
fn a_bad_amount_stops_the_batch_but_every_pair_gets_a_reply() {
    let server = Server::start();
    server.client().run("TOPK.RESERVE k 3");
    let reply = (server.wire()).call(&["TOPK.INCRBY", "k", "a", "1", "b", "x", "c", "1"]);
    let reply = String::from_utf8(reply).unwrap();
    assert!(reply.starts_with("*3\r\n$-1\r\n-TopK: increment must be"));
    assert!(reply.contains("\r\n-TopK: not applied"));
    assert_eq!(server.client().get::<Vec<String>>("TOPK.LIST k"), ["a"]);
}

#[test]
fn zero_bytes_and_the_empty_item_survive_a_reload() {
    let mut server = Server::start();
    server.client().run("TOPK.RESERVE k 3 100 3 0.9");
    (server.client()).get_with::<()>("TOPK.INCRBY k", &["a\0b", "2", "", "1"]);
    for _ in 0..2 {
        let mut client = server.client();
        assert_eq!(client.get::<Vec<String>>("TOPK.LIST k"), ["a\0b", ""]);
        let listed: Vec<bool> = client.get_with("TOPK.QUERY k", &["a\0b", "", "a"]);
        assert_eq!(listed, [true, true, false]);
        server.save_and_restart();
    }
}

#[test]
fn a_count_stops_at_its_greatest() {
    let server = Server::start();
    let mut client = server.client();
    client.run("TOPK.RESERVE k 1");
    client.get_with::<()>("TOPK.INCRBY k", ["a", "100000"].repeat(42_950));
    client.run("TOPK.ADD k a");
    assert_eq!(client.get::<[u32; 1]>("TOPK.COUNT k a"), [u32::MAX]);
}

#[test]
fn an_amount_of_zero_lists_nothing() {
    let server = Server::start();
    let mut client = server.client();
    client.run("TOPK.RESERVE k 3");
    client.run("TOPK.INCRBY k a 0");
    assert_eq!(client.get::<[bool; 1]>("TOPK.QUERY k a"), [false]);
}

#[test]
fn the_default_sizes_follow_k_except_in_redisblooms_own_aof() {
    let mut aof = Vec::new();
    encode(&mut aof, &["TOPK.RESERVE", "theirs", "1000"]);
    let config = Config::default().line("appendonly yes");
    let mut server = config.file("appendonly.aof", &aof).start();
    for k in [5, 6, 1000] {
        server.client().run(&format!("TOPK.RESERVE {k} {k}"));
    }
    server.client().run("CONFIG SET appendfsync always");
    server.client().run("SET flushed yes");
    server.restart();
    for (key, sizes) in [
        ("theirs", [8, 7]),
        ("5", [8, 7]),
        ("6", [256, 5]),
        ("1000", [8000, 5]),
    ] {
        let size = |name| field(&mut server.client(), &format!("TOPK.INFO {key}"), name);
        assert_eq!(["width", "depth"].map(size), sizes, "{key}");
    }
}

#[test]
fn a_payload_holds_no_address() {
    let payloads = [(); 2].map(|()| {
        let server = Server::start();
        server.client().run("TOPK.RESERVE k 3");
        server.client().run("TOPK.ADD k a b c d a e f g");
        dump(&mut server.client(), "k")
    });
    assert_eq!(payloads[0], payloads[1]);
}

#[test]
fn a_payload_that_ends_before_its_items_is_refused() {
    let server = Server::start();
    let mut client = server.client();
    client.run("TOPK.RESERVE k 3");
    let sizes = [Unsigned(2), Unsigned(1), Unsigned(1), Double(0.9)];
    let strings = [&[0; 8][..], &[0; 48], &[0], &[0]].map(Bytes);
    let fields: Vec<_> = sizes.into_iter().chain(strings).collect();
    for length in 0..=fields.len() {
        let payload = forged(&mut client, "k", &fields[..length]);
        let restored = client.try_with::<()>("RESTORE copy 0", payload);
        assert_eq!(restored.is_ok(), length == fields.len());
    }
}

#[test]
fn items_that_would_pass_the_bound_on_a_key_are_refused() {
    let server = Config::with_module_args("bf-max-bytes 1mb").start();
    let mut client = server.client();
    client.run("TOPK.RESERVE k 3");
    client.get_with::<()>("TOPK.ADD k", "a".repeat(600_000));
    let before = client.digest();
    let refusal = client.error_with("TOPK.ADD k", "b".repeat(600_000));
    assert!(refusal.contains("bf-max-bytes"), "{refusal}");
    assert_eq!(client.digest(), before);
}
