//! `SCANDUMP`, `LOADCHUNK`, and damaged stored data.

use bloomrange_iptable::Address;
use bloomrange_testkit::{Client, Config, Server};

use crate::support::{FAR, build, fill, numbered, scan, v};

const LOAD: &str = "IPRANGE.LOADCHUNK t";

fn assert_unfinished(client: &mut Client) {
    for line in [
        "GET t 0",
        "MGET t 0",
        "EXISTS t 0",
        "MATCHES t 0",
        "SET t 0",
        "SET t 0 PXAT 1",
        "DEL t 0-4",
        "SCAN t 0",
        "CARD t",
        "INFO t",
        "SCANDUMP t 0",
    ] {
        let error = client.error(&format!("IPRANGE.{line}"));
        assert!(error.contains("still being loaded"), "{line}: {error}");
    }
}

#[test]
fn a_dump_loads_to_an_equal_table_in_bounded_chunks() {
    let (source, target) = (Server::start(), Server::start());
    let client = &mut source.client();
    client.load_chunks("IPRANGE", "t", &numbered(50_000, Some(FAR)));
    fill(client, "t");
    let chunks = client.dump_chunks("IPRANGE", "t");
    assert!(chunks.len() > 3 && chunks.iter().all(|(_, data)| data.len() <= 1 << 20));
    target.client().load_chunks("IPRANGE", "t", &chunks);
    assert_eq!(target.client().digest(), client.digest());
}

#[test]
fn a_dump_fails_loudly_if_its_table_is_replaced_or_its_cursor_unknown() {
    let server = Server::start();
    let client = &mut server.client();
    client.load_chunks("IPRANGE", "t", &numbered(50_000, None));
    let (cursor, _): (i64, Vec<u8>) = client.get("IPRANGE.SCANDUMP t 0");
    assert!(
        client
            .error(&format!("IPRANGE.SCANDUMP t {}", cursor ^ 1))
            .contains("start again")
    );
    client.load_chunks("IPRANGE", "new", &numbered(50_000, None));
    client.run("RENAME new t");
    assert!(
        client
            .error(&format!("IPRANGE.SCANDUMP t {cursor}"))
            .contains("start again")
    );
}

#[test]
fn a_dump_fails_loudly_if_its_table_is_replaced_by_a_copy_of_itself() {
    let server = Server::start();
    let client = &mut server.client();
    client.load_chunks("IPRANGE", "t", &numbered(50_000, None));
    client.run("COPY t u");
    let (cursor, _): (i64, Vec<u8>) = client.get("IPRANGE.SCANDUMP t 0");
    client.run("RENAME u t");
    let error = client.error(&format!("IPRANGE.SCANDUMP t {cursor}"));
    assert!(error.contains("start again"), "{error}");
}

#[test]
fn a_dump_carries_each_record_once() {
    let server = Server::start();
    let client = &mut server.client();
    let row = |n| (Address::v4(n).into(), format!("{:01000}", n % 1000), None);
    let built = build((0..50_000).map(row));
    client.load_chunks("IPRANGE", "t", &built);
    assert!(client.dump_chunks("IPRANGE", "t") == built);
}

#[test]
fn a_damaged_missing_or_stray_chunk_changes_nothing() {
    let server = Server::start();
    let client = &mut server.client();
    let (chunks, strays) = (numbered(60_000, None), numbered(60_000, Some(FAR)));
    assert!(
        client
            .error_with(LOAD, &chunks[1])
            .contains("not a first chunk")
    );
    assert!(client.error_with(LOAD, (1, "text")).contains("not a chunk"));
    assert_eq!(client.int("EXISTS t"), 0);

    client.load_chunks("IPRANGE", "t", &chunks[..1]);
    let (digest, (cursor, data)) = (client.digest(), &chunks[1]);
    let changed = |at: usize| {
        let mut data = data.clone();
        data[at] ^= 2;
        (cursor.clone(), data)
    };
    for (chunk, reason) in [
        (&chunks[0], "not the next one"),
        (&chunks[2], "not the next one"),
        (&strays[1], "not the next one"),
        (&changed(4), "format version 3"),
        (&changed(1000), "damaged"),
        (
            &(cursor.clone(), data[..data.len() - 1].to_vec()),
            "damaged",
        ),
        (&(chunks[2].0.clone(), data.clone()), "the cursor is not"),
    ] {
        let error = client.error_with(LOAD, chunk);
        assert!(error.contains(reason), "{error}");
    }
    assert_eq!(client.digest(), digest);

    client.load_chunks("IPRANGE", "t", &chunks[1..]);
    assert!(
        client
            .error_with(LOAD, &chunks[0])
            .contains("already holds a table")
    );
    assert_eq!(client.int("IPRANGE.CARD t"), 60_000);
}

#[test]
fn an_unfinished_load_survives_restarts_rewrites_and_full_syncs_with_its_ttl() {
    let chunks = numbered(130_000, None);
    assert!(chunks.len() > 5);
    let config = Config::default()
        .line("appendonly yes")
        .line("appendfsync no")
        .line("aof-use-rdb-preamble no");
    let mut server = config.start();
    let step = |server: &Server, index: usize| {
        assert_unfinished(&mut server.client());
        server
            .client()
            .load_chunks("IPRANGE", "t", &chunks[index..=index]);
    };
    server.client().load_chunks("IPRANGE", "t", &chunks[..1]);
    server.client().run("EXPIRE t 1000");
    server.restart();
    step(&server, 1);
    server.client().rewrite_aof();
    server.restart();
    step(&server, 2);
    server.client().run("DEBUG RELOAD");
    step(&server, 3);
    let replica = server.start_replica(Config::default());
    (4..chunks.len()).for_each(|index| step(&server, index));
    replica.await_sync_with(&server);

    let direct = Server::start();
    direct.client().load_chunks("IPRANGE", "t", &chunks);
    let records = scan(&mut direct.client(), "t", 10_000);
    for mut client in [server.client(), replica.client()] {
        assert!(client.int("TTL t") > 800);
        assert!(scan(&mut client, "t", 10_000) == records);
    }
}

/// The checksum that ends a DUMP payload, so that damage reaches the module.
fn crc64(bytes: &[u8]) -> u64 {
    let bit = |crc: u64, _| (crc >> 1) ^ ((crc & 1) * 0x95ac_9329_ac4b_c9b5);
    bytes
        .iter()
        .fold(0, |crc, &byte| (0..8).fold(crc ^ u64::from(byte), bit))
}

#[test]
fn a_damaged_restore_payload_is_refused() {
    let server = Config::default().line("rdbcompression no").start();
    let client = &mut server.client();
    fill(client, "t");
    let payload: Vec<u8> = client.get("DUMP t");
    let (value, footer) = payload.split_at(payload.len() - 10);
    let sealed = |value: &[u8]| {
        let body = [value, &footer[..2]].concat();
        [&body[..], &crc64(&body).to_le_bytes()].concat()
    };
    client.get_with::<()>("RESTORE intact 0", sealed(value));
    assert_eq!(v(client, "intact", "10.1.2.3").unwrap(), "ban");
    // The first ten bytes name the type, and are the server's to check.
    for at in 10..value.len() - 1 {
        let mut flipped = value.to_vec();
        flipped[at] ^= 1;
        for damaged in [&flipped, &value[..at]] {
            assert!(
                client
                    .error_with("RESTORE damaged 0", sealed(damaged))
                    .contains("Bad data format")
            );
        }
    }
    assert_eq!(client.int("EXISTS damaged"), 0);
}
