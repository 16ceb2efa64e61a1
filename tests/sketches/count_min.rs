//! `CMS.*` where RedisBloom has faults, and at its limits.

use bloomrange_testkit::{Config, Server};

use crate::support::Field::{Bytes, Unsigned};
use crate::support::*;

#[test]
fn a_merge_declares_its_sources() {
    let server = Server::start();
    let mut client = server.client();
    client.run("CMS.INITBYDIM mine 10 2");
    client.run("CMS.INITBYDIM secret 10 2");
    assert_sources_are_guarded(&mut client, "CMS.MERGE");
}

#[test]
fn the_count_stops_at_the_greatest_number() {
    let server = Server::start();
    let mut client = server.client();
    client.run("CMS.INITBYDIM k 10 2");
    for _ in 0..3 {
        let reply = (server.wire()).call(&["CMS.INCRBY", "k", "a", "9223372036854775807"]);
        assert_eq!(reply, b"*1\r\n-CMS: INCRBY overflow\r\n");
        assert_eq!(field(&mut client, "CMS.INFO k", "count"), i64::MAX);
    }
}

#[test]
fn a_source_may_be_named_weights_and_the_target_keeps_its_ttl() {
    let server = Server::start();
    let mut client = server.client();
    client.run("CMS.INITBYDIM k 10 2");
    client.run("EXPIRE k 1000");
    client.run("CMS.INITBYDIM weights 10 2");
    client.run("CMS.INCRBY weights a 5");
    for (words, count) in [("1 weights", 5), ("2 weights k WEIGHTS 2 3", 25)] {
        client.run(&format!("CMS.MERGE k {words}"));
        assert_eq!(client.get::<[u64; 1]>("CMS.QUERY k a"), [count]);
    }
    assert!(client.int("TTL k") > 0);
}

#[test]
fn a_probability_just_below_one_gives_one_row() {
    let server = Server::start();
    server.client().run("CMS.INITBYPROB k 0.5 0.99999999");
    assert_eq!(field(&mut server.client(), "CMS.INFO k", "depth"), 1);
}

#[test]
fn a_payload_whose_sizes_do_not_match_its_counters_is_refused() {
    let server = Server::start();
    let mut client = server.client();
    client.run("CMS.INITBYDIM k 10 2");
    for (width, bytes, is_sound) in [
        (1 << 62, 0, false),
        (0, 0, false),
        (3, 8, false),
        (2, 8, true),
    ] {
        let fields = [
            Unsigned(width),
            Unsigned(1),
            Unsigned(0),
            Bytes(&[0; 8][..bytes]),
        ];
        let payload = forged(&mut client, "k", &fields);
        let restored = client.try_with::<()>("RESTORE copy 0", payload);
        assert_eq!(restored.is_ok(), is_sound, "{width}");
    }
    assert_eq!(client.get::<[u64; 1]>("CMS.QUERY copy a"), [0]);
}

#[test]
fn the_next_encoding_is_refused_with_the_key_in_the_log() {
    let server = Server::start();
    let mut client = server.client();
    client.run("CMS.INITBYDIM k 10 2");
    let mut payload = dump(&mut client, "k");
    payload.truncate(payload.len() - 10);
    // The type's id ends with the version.
    payload[9] = 1;
    client.error_with("RESTORE newer 0", sealed(&payload));
    let log = server.log();
    assert!(log.contains("newer") && log.contains("version 1"), "{log}");
}

#[test]
fn sizes_past_a_limit_are_refused_and_create_nothing() {
    let server = Config::with_module_args("bf-max-bytes 1mb").start();
    let mut client = server.client();
    for (line, cause) in [
        ("CMS.INITBYDIM k 100000 3", "Insufficient memory"),
        (
            "CMS.INITBYDIM k 4611686018427387904 1",
            "Insufficient memory",
        ),
        ("CMS.INITBYPROB k 1e-9 0.01", "Insufficient memory"),
        ("CMS.INITBYPROB k 1e-300 0.01", "invalid init arguments"),
        ("CMS.INITBYDIM k 1 4097", "at most 4096"),
        ("TOPK.RESERVE k 100000", "Insufficient memory"),
        ("TOPK.RESERVE k 4294967295 1 1 0.9", "Insufficient memory"),
        (
            "TOPK.RESERVE k 1 4294967295 4294967295 0.9",
            "Insufficient memory",
        ),
        ("TOPK.RESERVE k 1 1 4097 0.9", "at most 4096"),
        ("TDIGEST.CREATE k COMPRESSION 20000", "allocation failed"),
    ] {
        let refusal = client.error(line);
        assert!(refusal.contains(cause), "{line}: {refusal}");
    }
    assert_eq!(client.int("DBSIZE"), 0);
}
