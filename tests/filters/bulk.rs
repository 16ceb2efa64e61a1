//! `BF.BULKADD`, `BF.BULKEXISTS` and `BF.EXISTSIN`.

use bloomrange_testkit::Server;

use crate::support::*;

#[test]
fn bulk_calls_store_and_answer_as_madd_and_mexists_do() {
    let server = Server::start();
    let mut client = server.client();
    // Each item is ten bytes long, and 1,000 come twice.
    let added = [items(10_000..13_001), items(11_000..12_000)].concat();
    let asked = items(12_000..15_003);
    let new: Vec<bool> = client.get_with("BF.MADD listed", &added);
    let known = found(&mut client, "listed", &asked);
    for (key, framing, separator) in [
        ("lf", "LINES", "\n"),
        ("crlf", "lines", "\r\n"),
        ("fixed", "WIDTH 10", ""),
    ] {
        for (verb, items, expected) in [("ADD", &added, &new), ("EXISTS", &asked, &known)] {
            let bitmap: Vec<u8> = client.get_with(
                &format!("BF.BULK{verb} {key} {framing}"),
                items.join(separator),
            );
            assert_eq!(bitmap.len(), items.len().div_ceil(8));
            client.get_with::<()>("SET answers", bitmap);
            let mut reads = redis::pipe();
            (0..items.len()).for_each(|index| _ = reads.getbit("answers", index));
            assert_eq!(
                &reads.query::<Vec<bool>>(&mut client.0).unwrap(),
                expected,
                "{verb} {key}"
            );
        }
        assert_eq!(
            value_digest(&mut client, key),
            value_digest(&mut client, "listed")
        );
    }
}

#[test]
fn lines_are_cut_as_documented() {
    let server = Server::start();
    let mut client = server.client();
    let long = "x".repeat(200);
    for (payload, items) in [
        ("a", &["a"][..]),
        ("a\n", &["a"]),
        ("\n", &[""]),
        ("a\r\n\r\nb\n\n", &["a", "", "b", ""]),
        ("a\rb\r\r\n c \0", &["a\rb\r", " c \0"]),
        ("a\r", &["a\r"]),
        (
            &format!("{long}\r\n{long}y\nz"),
            &[&long, &format!("{long}y"), "z"],
        ),
    ] {
        client.run("DEL bulk listed");
        client.get_with::<()>("BF.BULKADD bulk LINES", payload);
        client.get_with::<()>("BF.MADD listed", items);
        assert_eq!(
            value_digest(&mut client, "bulk"),
            value_digest(&mut client, "listed"),
            "{payload:?}"
        );
    }
    assert_eq!(
        client.get_with::<Vec<u8>>("BF.BULKEXISTS bulk LINES", ""),
        b""
    );
    assert_eq!(
        client.get_with::<Vec<u8>>("BF.BULKEXISTS missing LINES", "a\n".repeat(9)),
        [0, 0]
    );
}

#[test]
fn a_filter_that_fills_midway_says_how_many_items_it_took() {
    let server = Server::start();
    let mut client = server.client();
    client.run("BF.RESERVE fixed 1e-9 2000 NONSCALING");
    let error = client.error_with("BF.BULKADD fixed LINES", items(0..3_000).join("\n"));
    assert_eq!(error, "ERR non scaling filter is full after 2000 items");
    assert_holds(&mut client, "fixed", 0..2_000);
}

#[test]
fn existsin_answers_for_each_key_and_names_its_keys() {
    let server = Server::start();
    let mut client = server.client();
    client.run("BF.ADD monday plate");
    client.run("BF.INSERT tuesday WINDOW 60 ITEMS other");
    let answers: Vec<Option<bool>> =
        client.get("BF.EXISTSIN plate monday tuesday wednesday monday");
    assert_eq!(answers, [Some(true), Some(false), None, Some(true)]);
    assert_eq!(
        client.get::<Vec<String>>("COMMAND GETKEYS BF.EXISTSIN plate a b"),
        ["a", "b"]
    );
    assert_eq!(
        client.get::<Vec<String>>("COMMAND GETKEYS BF.MERGE a b c"),
        ["a", "b", "c"]
    );
}
