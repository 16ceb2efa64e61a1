//! `export` and `lookup`.

use serde_json::{Value, json};

use crate::inputs::networks;
use crate::rig::Rig;

#[test]
fn export_then_import_gives_the_same_table_whatever_it_holds() {
    let mut rig = Rig::start();
    let records: [&[&[u8]]; 5] = [
        &[
            b"Z",
            b" padded ",
            b"a b",
            b"",
            b"",
            b"nameless",
            b"network",
            b"10.0.0.0/8",
        ],
        &[b"binary", b"\xff\x00", b"text", b"plain"],
        &[b"\xfe", b"x"],
        &[
            b"fields",
            b"{\"a\":\n\"\\\x1b",
            b"join_key",
            b"null",
            b"type",
            b"metadata",
        ],
        &["城市".as_bytes(), "\u{feff}\u{fffd}".as_bytes()],
    ];
    for (prefix, record) in (8..).zip(records) {
        rig.client.get_with::<()>(
            &format!("IPRANGE.SET from 10.0.0.0/{prefix} FIELDS"),
            record,
        );
    }
    for range in [
        "::/0",
        "::ffff:0:0/96",
        "::1.2.3.4",
        "0.0.0.0/0",
        "192.0.2.1 EX 600",
    ] {
        rig.client.run(&format!("IPRANGE.SET from {range}"));
    }
    let exported = rig.run("export from");
    rig.import("", exported.ok()).says("bloomrange export");
    assert_eq!(rig.table("t").len(), 10);
    assert_eq!(rig.table("t"), rig.table("from"));
}

#[test]
fn a_table_of_many_chunks_survives_export_and_import() {
    let mut rig = Rig::start();
    rig.pipe("import from", networks(150_000, "new")).ok();
    rig.import("", rig.run("export from").ok())
        .says("150,000 IPv4");
    assert!(rig.table("t") == rig.table("from"));
}

#[test]
fn ranges_that_expired_since_the_export_are_left_out() {
    let mut rig = Rig::start();
    let rows = "{\"range\":\"192.0.2.1\",\"expires-at\":5,\"fields\":{}}\n{\"range\":\"192.0.2.2\",\"fields\":{}}\n";
    rig.import("", rows).says("1 row past");
    assert_eq!(rig.table("t"), ["192.0.2.2-192.0.2.2"]);
}

#[test]
fn lookup_gives_a_line_for_each_hit_miss_and_bad_address() {
    let mut rig = Rig::start();
    rig.client
        .run("IPRANGE.SET t 192.0.2.0/24 PXAT 99999999999999 FIELDS city Köln");
    let outcome = rig.pipe("lookup t", "\u{feff}192.0.2.1:80\r\n\n::1\nfields\n\"x\n");
    outcome.fails_with("2 lines held no address; the first is 'fields'");
    let lines = serde_json::Deserializer::from_slice(&outcome.stdout).into_iter();
    let lines: Vec<Value> = lines.map(Result::unwrap).collect();
    let hit = json!({
        "address": "192.0.2.1:80", "range": "192.0.2.0-192.0.2.255",
        "expires-at": 99_999_999_999_999u64, "fields": {"city": "Köln"},
    });
    assert_eq!(lines[..2], [hit, json!({"address": "::1", "range": null})]);
    assert_eq!((lines.len(), &lines[3]["address"]), (4, &json!("\"x")));
    assert!(lines[2]["error"].is_string() && lines[3]["error"].is_string());
}

#[test]
fn lookup_keeps_the_order_of_many_batches() {
    let mut rig = Rig::start();
    rig.import("", networks(5000, "new")).ok();
    let addresses: String = (0..5000)
        .rev()
        .map(|id| format!("{}\n", (1 << 24) + (id << 8)))
        .collect();
    let outcome = rig.pipe("lookup t", addresses);
    let id = |line| serde_json::from_str::<Value>(line).unwrap()["fields"]["id"].clone();
    assert!(
        outcome
            .ok()
            .lines()
            .map(id)
            .eq((0..5000).rev().map(|id| json!(id.to_string())))
    );
}

#[test]
fn a_missing_key_is_an_error_and_not_an_empty_answer() {
    let rig = Rig::start();
    for args in ["export typo", "lookup typo", "check typo --missing"] {
        rig.pipe(args, "192.0.2.1\n")
            .fails_with("there is no key 'typo'");
    }
}
