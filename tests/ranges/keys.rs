//! A table is a key like any other.

use bloomrange_iptable::Range;
use bloomrange_testkit::{Client, Config, Server, wait_until};

use crate::support::{FAR, build, fill, info, numbered, scan, show, v};

fn digest_of(client: &mut Client, key: &str) -> Vec<String> {
    client.get(&format!("DEBUG DIGEST-VALUE {key}"))
}

#[test]
fn other_types_and_tables_refuse_each_others_commands() {
    let server = Server::start();
    let client = &mut server.client();
    fill(client, "t");
    client.run("SET string x");
    client.run("BF.ADD filter x");
    assert_eq!(show(client, "TYPE t"), "br-ranges");
    for line in ["GET t", "LPUSH t x", "BF.ADD t x", "BF.EXISTS t x"] {
        assert!(client.error(line).starts_with("WRONGTYPE"), "{line}");
    }
    let lines = [
        "SET $ 1",
        "SET $ 1 PXAT 1",
        "GET $ 1",
        "MGET $ 1",
        "EXISTS $ 1",
        "MATCHES $ 1",
        "DEL $ 1",
        "SCAN $ 0",
        "CARD $",
        "INFO $",
        "SCANDUMP $ 0",
        "LOADCHUNK $ 1 x",
    ];
    for line in lines {
        for key in ["string", "filter"] {
            let error = client.error(&format!("IPRANGE.{}", line.replace('$', key)));
            assert!(error.starts_with("WRONGTYPE"), "{line}: {error}");
        }
    }
}

#[test]
fn copy_rename_and_restore_give_an_equal_and_separate_table() {
    let server = Server::start();
    let client = &mut server.client();
    fill(client, "t");
    let (records, digest) = (scan(client, "t", 10), digest_of(client, "t"));
    let payload: Vec<u8> = client.get("DUMP t");
    client.get_with::<()>("RESTORE restored 0", payload);
    client.run("COPY t copied");
    client.run("RENAME copied renamed");
    client.run("IPRANGE.DEL t 10.0.0.0/8");
    for key in ["restored", "renamed"] {
        assert_eq!(scan(client, key, 10), records);
        assert_eq!(digest_of(client, key), digest);
    }
}

#[test]
fn writes_keep_the_keys_ttl() {
    let server = Server::start();
    let client = &mut server.client();
    client.load_chunks("IPRANGE", "t", &numbered(3, Some(1)));
    client.run("EXPIRE t 1000");
    fill(client, "t");
    client.run("IPRANGE.DEL t ::/0");
    assert!(client.int("TTL t") > 900);
    client.run("PEXPIRE t 1");
    wait_until("the key expires", || v(client, "t", "10.0.0.1").is_none());
}

#[test]
fn the_digest_sees_bounds_expiry_and_fields_but_not_the_order_of_arrival() {
    let server = Server::start();
    let client = &mut server.client();
    let sets = ["0-99 FIELDS a 1 b 2", "5-9 FIELDS b 3", "7-120 FIELDS c 4"];
    client.run("IPRANGE.SET backward 6 FIELDS gone 1");
    for (forward, backward) in sets.iter().zip(sets.iter().rev()) {
        client.run(&format!("IPRANGE.SET forward {forward}"));
        client.run(&format!("IPRANGE.SET backward {backward}"));
    }
    client.run("IPRANGE.DEL backward 6");
    let digest = digest_of(client, "forward");
    assert_eq!(digest_of(client, "backward"), digest);
    for change in [
        "5-9 FIELDS b 4",
        "5-9 FIELDS a 3",
        &format!("5-9 PXAT {FAR} FIELDS b 3"),
        "0-99 FIELDS b 2 a 1",
        "5-8 FIELDS b 3",
    ] {
        client.run("COPY forward changed REPLACE");
        client.run(&format!("IPRANGE.SET changed {change}"));
        assert_ne!(digest_of(client, "changed"), digest, "{change}");
    }
}

#[test]
fn memory_usage_is_what_the_server_really_spends() {
    let server = Server::start();
    let client = &mut server.client();
    client.run("IPRANGE.SET small 192.0.2.0/24 FIELDS v ban");
    assert!(client.int("MEMORY USAGE small") < 900);

    client.load_chunks("IPRANGE", "t", &numbered(300_000, Some(FAR)));
    let (claimed, before) = (
        info(client, "t", "memory"),
        client.info_number("used_memory"),
    );
    assert!((0..200).contains(&(client.int("MEMORY USAGE t") - claimed as i64)));
    client.run("COPY t copy");
    let spent = client.info_number("used_memory") - before;
    assert!(
        spent.abs_diff(claimed) < claimed / 10,
        "{spent} spent, {claimed} claimed"
    );
}

#[test]
fn a_large_table_is_freed_however_its_key_goes() {
    let server = Server::start();
    let client = &mut server.client();
    client.load_chunks("IPRANGE", "t", &numbered(1_200_000, None));
    let size = info(client, "t", "memory");
    assert!(size > 4 << 20);
    let used = client.info_number("used_memory");
    for line in ["DEL copy", "UNLINK copy", "SET copy x", "RENAME other copy"] {
        client.run("SET other x");
        client.run("COPY t copy REPLACE");
        client.run(line);
        wait_until("the memory is back", || {
            client.info_number("used_memory") < used + size / 4
        });
    }
}

#[test]
fn evicting_a_large_table_takes_no_more_keys_than_it_must() {
    let server = Config::default()
        .line("maxmemory-policy allkeys-random")
        .line("lazyfree-lazy-eviction no")
        .start();
    let client = &mut server.client();
    client.load_chunks("IPRANGE", "t", &numbered(1_200_000, None));
    (0..7).for_each(|n| client.run(&format!("COPY t copy{n}")));
    let cap = client.info_number("used_memory") - (2 << 20);
    client.run(&format!("CONFIG SET maxmemory {cap}"));
    wait_until("a key is evicted", || {
        client.info_number("evicted_keys") > 0
    });
    assert_eq!(client.int("DBSIZE"), 7);
}

#[test]
fn only_real_changes_trip_watch() {
    let server = Server::start();
    let (watcher, other) = (&mut server.client(), &mut server.client());
    fill(other, "t");
    for (line, trips) in [
        ("IPRANGE.GET t 10.0.0.1", false),
        ("IPRANGE.SET t 10.0.0.0/8 NX", false),
        ("IPRANGE.SET t 10.0.0.0/8 GT EX 5", false),
        ("IPRANGE.DEL t 1", false),
        ("IPRANGE.SET t 1", true),
        ("IPRANGE.DEL t 1", true),
    ] {
        watcher.run("WATCH t");
        other.run(line);
        watcher.run("MULTI");
        assert_eq!(show(watcher, "EXEC") == "nil", trips, "{line}");
    }
}

#[test]
fn changes_send_keyspace_events() {
    let server = Config::default().line("notify-keyspace-events Kdg").start();
    let (client, mut listener) = (&mut server.client(), server.client());
    let mut events = listener.0.as_pubsub();
    events.subscribe("__keyspace@0__:t").unwrap();
    client.load_chunks("IPRANGE", "t", &numbered(1, Some(1)));
    for line in ["SET t ::1", "SET t ::1 NX", "DEL t ::2", "DEL t ::1"] {
        client.run(&format!("IPRANGE.{line}"));
    }
    for expected in [
        "iprange.loadchunk",
        "iprange.set",
        "iprange.expired",
        "iprange.del",
        "del",
    ] {
        assert_eq!(
            events
                .get_message()
                .unwrap()
                .get_payload::<String>()
                .unwrap(),
            expected
        );
    }
}

#[test]
#[ignore = "needs a server that can defragment"]
fn active_defrag_moves_a_table_and_keeps_its_contents() {
    let server = Server::start();
    let client = &mut server.client();
    client.run("CONFIG SET activedefrag yes");
    // Tables that load side by side share pages, so deleting some leaves holes among the rest. A
    // record for each range makes thousands of small blocks.
    let row = |n| (Range::v4(n, n).unwrap(), n.to_string(), Some(FAR));
    for chunk in build((0..100_000).map(row)) {
        (0..6).for_each(|n| client.get_with::<()>(&format!("IPRANGE.LOADCHUNK t{n}"), &chunk));
    }
    client.run("DEL t0 t1 t2 t4");
    let digest = client.digest();
    for setting in [
        "ignore-bytes 1",
        "threshold-lower 1",
        "cycle-min 50",
        "cycle-max 75",
        "max-scan-fields 100",
    ] {
        client.run(&format!("CONFIG SET active-defrag-{setting}"));
    }
    wait_until("blocks move", || {
        client.info_number("active_defrag_hits") > 100
    });
    assert_eq!(client.digest(), digest);
}
