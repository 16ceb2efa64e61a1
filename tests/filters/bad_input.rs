//! Refused commands: a clear error, and no change.

use bloomrange_testkit::{Config, Server};

use crate::support::*;

#[test]
fn each_bad_command_names_its_fault_and_changes_nothing() {
    let server = Server::start();
    let mut client = server.client();
    client.run("BF.ADD plain a");
    client.run("BF.RESERVE window 0.01 100 WINDOW 60");
    let before = (client.digest(), client.info("rdb_changes_since_last_save"));
    for (line, fault) in [
        ("BF.RESERVE new 0.01 0", "capacity must be in the range"),
        (
            "BF.RESERVE new 0.01 1099511627777",
            "capacity must be in the range",
        ),
        ("BF.RESERVE new 0.01 99999999999999999999", "bad capacity"),
        ("BF.RESERVE new 1e-30 100", "at least 1e-24"),
        ("BF.RESERVE new inf 100", "error rate must be in the range"),
        ("BF.RESERVE new 1e-9 1099511627776", "at most 256 GiB"),
        (
            "BF.RESERVE new 0.01 100 NONSCALE",
            "unknown option 'NONSCALE'",
        ),
        (
            "BF.RESERVE new 0.01 100 一\0😀",
            r"unknown option '\xe4\xb8\x80\x00",
        ),
        ("BF.RESERVE new 0.01 100 WINDOW", "WINDOW takes seconds"),
        ("BF.RESERVE new 0.01 100 WINDOW 0", "WINDOW takes seconds"),
        (
            "BF.RESERVE new 0.01 100 WINDOW 60 SLICES 257",
            "SLICES takes a number",
        ),
        ("BF.RESERVE new 0.01 100 SLICES 4", "SLICES needs WINDOW"),
        (
            "BF.RESERVE new 0.01 100 WINDOW 60 NONSCALING",
            "cannot be NONSCALING",
        ),
        (
            "BF.RESERVE new 0.01 100 WINDOW 60 EXPANSION 0",
            "cannot be NONSCALING",
        ),
        (
            "BF.RESERVE new 0.01 100 WINDOW 60 CLASSIC",
            "cannot be CLASSIC",
        ),
        ("BF.RESERVE new 0.01 100 BLOCKED 2", "format version"),
        ("BF.RESERVE window 0.01 100 WINDOW 60", "item exists"),
        ("BF.INSERT new CAP 500 ITEMS a", "Unknown argument"),
        ("BF.INSERT new NOCREATE ERROR", "wrong number of arguments"),
        (
            "BF.INSERT new AT 5 ITEMS a",
            "AT needs a filter with a window",
        ),
        (
            "BF.INSERT plain AT 5 ITEMS b",
            "AT needs a filter with a window",
        ),
        ("BF.INSERT window AT -1 ITEMS a", "AT takes a Unix time"),
        (
            "BF.INSERT new WINDOW 60 AT 9223372036854775807 ITEMS a",
            "more than a slice ahead",
        ),
        ("BF.INSERT plain WINDOW 60 ITEMS b", "has no window"),
        (
            "BF.INSERT window WINDOW 61 ITEMS a",
            "exists with WINDOW 60 SLICES 8",
        ),
        (
            "BF.INSERT window WINDOW 60 SLICES 4 ITEMS a",
            "exists with WINDOW 60 SLICES 8",
        ),
        ("BF.BULKADD new WIDTH 0 abc", "WIDTH takes a number"),
        ("BF.BULKADD new WIDTH 2 abc", "not a whole number of items"),
        ("BF.BULKADD new WORDS abc", "expected LINES"),
        ("BF.BULKEXISTS plain LINES a b", "expected LINES"),
        ("BF.BULKADD new LINES", "wrong number of arguments"),
        ("BF.EXISTSIN a", "wrong number of arguments"),
        ("BF.MERGE new", "wrong number of arguments"),
        ("BF.MERGE new plain missing", "not found"),
        ("BF.MERGE new new", "not found"),
        ("BF.MERGE new window", "has a window"),
        ("BF.CLEAR missing", "not found"),
        ("BF.INFO plain FULL more", "wrong number of arguments"),
        ("BF.SCANDUMP plain 12345", "start again from cursor 0"),
        ("BF.LOADCHUNK plain 3 xx", "already holds a whole filter"),
    ] {
        let error = client.error(line);
        assert!(error.contains(fault), "{line}: {error}");
    }
    assert_eq!(
        (client.digest(), client.info("rdb_changes_since_last_save")),
        before
    );
}

#[test]
fn every_command_refuses_a_key_of_another_type() {
    let server = Server::start();
    let mut client = server.client();
    client.run("BF.ADD filter a");
    client.run("LPUSH list a");
    client.run("IPRANGE.SET table 10.0.0.0/8");
    for key in ["list", "table"] {
        for line in [
            "BF.RESERVE # 0.01 100",
            "BF.ADD # a",
            "BF.MADD # a",
            "BF.INSERT # ITEMS a",
            "BF.BULKADD # LINES a",
            "BF.EXISTS # a",
            "BF.MEXISTS # a",
            "BF.BULKEXISTS # LINES a",
            "BF.EXISTSIN a filter #",
            "BF.CARD #",
            "BF.INFO #",
            "BF.DEBUG #",
            "BF.MERGE # filter",
            "BF.MERGE filter #",
            "BF.CLEAR #",
            "BF.SCANDUMP # 0",
            "BF.LOADCHUNK # 1 data",
        ] {
            assert_eq!(client.error(&line.replace('#', key)), WRONGTYPE, "{line}");
        }
    }
    assert_eq!(client.error("LLEN filter"), WRONGTYPE);
    assert_eq!(client.error("IPRANGE.GET filter 10.0.0.1"), WRONGTYPE);
}

#[test]
fn a_batch_that_meets_the_size_limit_keeps_what_it_took_and_replicates_only_that() {
    let primary = Config::with_module_args("bf-max-bytes 20kb").start();
    let replica = primary.start_replica(Config::with_module_args("bf-max-bytes 1"));
    let mut client = primary.client();
    assert!(
        client
            .error("BF.RESERVE large 0.01 20000")
            .contains("bf-max-bytes is 20480")
    );

    let words = [
        vec!["BF.MADD".to_owned(), "many".to_owned()],
        items(0..20_000),
    ]
    .concat();
    let reply = String::from_utf8(primary.wire().call(&words)).unwrap();
    assert!(reply.lines().last().unwrap().contains("bf-max-bytes"));
    let taken = reply.lines().count() - 2;
    assert_holds(&mut client, "many", 0..taken);

    let error = client.error_with("BF.BULKADD bulk LINES", items(0..20_000).join("\r\n"));
    assert!(error.ends_with(&format!("after {taken} items")), "{error}");
    client.run("BF.RESERVE window 0.01 100 WINDOW 1000000");
    client.error_with("BF.BULKADD window WIDTH 10", items(10_000..30_000).concat());
    replica.await_sync_with(&primary);
    assert_eq!(replica.client().digest(), client.digest());
}
