//! What RedisBloom was recorded to reply and to store.

use bloomrange_testkit::{Client, Config, Server, encode};
use serde_json::{Value, from_value};

use self::recorded::{chunks, exchanges, keys as filters, protocols, replay};
use crate::support::*;

#[path = "../shared/recorded.rs"]
pub mod recorded;

#[test]
fn recorded_replies_replay_exactly_in_both_protocols_and_layouts() {
    for protocol in protocols() {
        for layout in ["blocked", "classic"] {
            let server = Config::with_module_args(&format!("bf-layout {layout}")).start();
            replay(server.wire(), protocol, &exchanges("replies.jsonl"));
        }
    }
}

fn item_count(filter: &Value) -> usize {
    from_value(filter["items"].clone()).unwrap()
}

#[track_caller]
fn assert_as_recorded(client: &mut Client, key: &str, filter: &Value) {
    assert_holds(client, key, 0..item_count(filter));
    let answers = found(client, key, &named("other", 0..5000));
    let false_positives: Vec<_> = (0..5000).filter(|&number| answers[number]).collect();
    assert_eq!(
        Value::from(false_positives),
        filter["false_positives"],
        "{key}"
    );
    assert_eq!(
        Value::from(client.get::<Vec<String>>(&format!("BF.DEBUG {key}"))),
        filter["debug"]
    );
    assert_eq!(client.get::<String>(&format!("TYPE {key}")), "MBbloom--");
}

#[test]
fn recorded_rdb_files_load_survive_a_save_and_keep_growing() {
    for (rdb, json) in [("2.2.18.rdb", "8.8.0.json"), ("2.0.3.rdb", "2.0.3.json")] {
        let mut server = Config::default().file("dump.rdb", &recording(rdb)).start();
        for _ in 0..2 {
            filters(json)
                .iter()
                .for_each(|(key, filter)| assert_as_recorded(&mut server.client(), key, filter));
            server.save_and_restart();
        }
        add(&mut server.client(), "default", 1_000..20_000);
        assert_holds(&mut server.client(), "default", 0..20_000);
    }
}

#[test]
fn recorded_chunks_load() {
    let server = Server::start();
    for (key, filter) in filters("8.8.0.json") {
        server.client().load_chunks("BF", &key, &chunks(&filter));
        assert_as_recorded(&mut server.client(), &key, &filter);
    }
}

#[test]
fn recorded_adds_give_identical_chunks_in_the_classic_layout() {
    let server = Config::with_module_args("bf-layout classic").start();
    let mut client = server.client();
    for (key, filter) in filters("8.8.0.json") {
        if let Some(arguments) =
            from_value::<Option<Vec<String>>>(filter["reserve"].clone()).unwrap()
        {
            client.get_with::<()>(&format!("BF.RESERVE {key}"), arguments);
        }
        add(&mut client, &key, 0..item_count(&filter));
        assert!(client.dump_chunks("BF", &key) == chunks(&filter), "{key}");
    }
}

#[test]
fn an_aof_from_redisbloom_is_read_as_leniently_as_it_was_written() {
    let mut aof = Vec::new();
    for line in [
        "BF.ADD implicit a",
        "BF.INSERT short CAP 500 ER 0.1 EX 4 I a",
        "BF.INSERT fixed NONSCALE ITEMS a",
        "BF.INSERT fixed NOCRATE ITEMS b",
        "BF.RESERVE stray 0.001 300 NONSCALE",
        "BF.RESERVE no-window 0.001 300 WINDOW 5",
    ] {
        encode(&mut aof, &line.split(' ').collect::<Vec<_>>());
    }
    let recorded = &filters("8.8.0.json")["default"];
    // RedisBloom also takes a chunk again once the filter is whole.
    for (cursor, data) in chunks(recorded).iter().chain(chunks(recorded).last()) {
        encode(
            &mut aof,
            &[b"BF.LOADCHUNK", &b"chunked"[..], cursor.as_bytes(), data],
        );
    }
    let server = Config::default()
        .line("appendonly yes")
        .file("appendonly.aof", &aof)
        .start();
    let mut client = server.client();
    for (key, capacity, items, expansion) in [
        ("implicit", 100, 1, Some(2)),
        ("short", 500, 1, Some(4)),
        ("fixed", 100, 2, None),
        ("stray", 300, 0, Some(2)),
        ("no-window", 300, 0, Some(2)),
    ] {
        let names = [
            "Capacity",
            "Number of items inserted",
            "Expansion rate",
            "Window",
        ];
        let figures = names.map(|name| field::<Option<u64>>(&mut client, key, name));
        assert_eq!(
            figures,
            [Some(capacity), Some(items), expansion, None],
            "{key}"
        );
        assert_eq!(field::<String>(&mut client, key, "Layout"), "classic");
    }
    assert_eq!(field::<f64>(&mut client, "short", "Error rate"), 0.1);
    assert_as_recorded(&mut client, "chunked", recorded);
    assert!(!server.log().contains("CRITICAL"), "{}", server.log());
}
