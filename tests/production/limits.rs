//! Each row of docs/limits.md, just past its value, on a server with little memory to spare.
#![cfg(target_os = "linux")]

use std::fs;
use std::time::Duration;

use bloomrange_testkit::{Client, Config, Server, encode};
use redis::{ToRedisArgs, Value};

use crate::support::*;

/// Processor time, which a busy machine does not stretch as it does the time on the clock.
const REFUSAL_TIME: Duration = Duration::from_millis(500);
const SPARE_BYTES: u64 = 256 << 20;

/// A server whose address space may grow by `SPARE_BYTES` only.
struct Capped {
    server: Server,
    client: Client,
}

impl Capped {
    fn new(server: Server) -> Self {
        let status = fs::read_to_string(format!("/proc/{}/status", server.pid())).unwrap();
        let mut fields = status
            .split_whitespace()
            .skip_while(|&word| word != "VmSize:");
        let bytes = fields.nth(1).unwrap().parse::<u64>().unwrap() * 1024 + SPARE_BYTES;
        let limit = libc::rlimit {
            rlim_cur: bytes,
            rlim_max: bytes,
        };
        let pid = server.pid().cast_signed();
        // SAFETY: the call only reads `limit`.
        let status = unsafe { libc::prlimit(pid, libc::RLIMIT_AS, &limit, std::ptr::null_mut()) };
        assert_eq!(status, 0);
        Self {
            client: server.client(),
            server,
        }
    }

    #[track_caller]
    fn refuses(&mut self, line: &str, reason: &str) {
        self.refuses_with(line, Words::new(), reason);
    }

    #[track_caller]
    fn refuses_with(&mut self, line: &str, more: impl ToRedisArgs, reason: &str) {
        let changes = self.client.info("rdb_changes_since_last_save");
        let start = self.server.cpu_time();
        let error = self.client.error_with(line, more);
        assert!(self.server.cpu_time() - start < REFUSAL_TIME, "{line}");
        assert!(error.contains(reason), "{line}: {error}");
        assert_eq!(
            self.client.info("rdb_changes_since_last_save"),
            changes,
            "{line}"
        );
    }
}

#[test]
fn a_filters_parameters_are_taken_at_their_limits_and_refused_past_them() {
    let mut capped = Capped::new(Server::start());
    for (at, past, reason) in [
        ("1e-24 10", "9.9e-25 10", "at least 1e-24"),
        ("0.999 10", "1 10", "error rate must be in the range"),
        (
            "1e-323 10 CLASSIC",
            "0 10 CLASSIC",
            "error rate must be in the range",
        ),
        ("0.1 1", "0.1 0", "[1, 1099511627776]"),
        (
            "0.1 1 EXPANSION 32768",
            "0.1 1 EXPANSION 32769",
            "[0, 32768]",
        ),
        (
            "0.1 1 WINDOW 4294967295",
            "0.1 1 WINDOW 4294967296",
            "[1, 4294967295]",
        ),
        (
            "0.1 1 WINDOW 9 SLICES 256",
            "0.1 1 WINDOW 9 SLICES 257",
            "[1, 256]",
        ),
    ] {
        capped.refuses(&format!("BF.RESERVE key {past}"), reason);
        capped.client.run(&format!("BF.RESERVE key {at}"));
        assert_eq!(capped.client.int("BF.ADD key item:0"), 1);
        assert_holds(&mut capped.client, "key", 0..1);
        capped.client.run("DEL key");
    }
    capped.refuses("BF.RESERVE key 0.25 1099511627777", "[1, 1099511627776]");
    // 256 GiB hold 229 billion items at 1%.
    capped.refuses("BF.RESERVE key 0.01 230000000000 NONSCALING", "256 GiB");
    capped.refuses(
        "BF.RESERVE key 0.01 230000000000 NONSCALING CLASSIC",
        "256 GiB",
    );

    capped.client.run("BF.RESERVE window 0.01 100 WINDOW 8000");
    let ahead = |milliseconds| format!("BF.INSERT window AT {} ITEMS a", now() + milliseconds);
    capped.refuses(&ahead(1_100_000), "more than a slice ahead");
    capped.client.run(&ahead(1_000_000));
}

#[test]
fn a_classic_filter_stops_growing_when_its_halved_rate_reaches_zero() {
    let mut capped = Capped::new(Server::start());
    capped
        .client
        .run("BF.RESERVE key 1e-320 1 EXPANSION 1 CLASSIC");
    let taken =
        (0..100).take_while(|&item| capped.client.try_with::<()>("BF.ADD key", item).is_ok());
    let taken = taken.count();
    capped.refuses(&format!("BF.ADD key {taken}"), "cannot grow further");
}

#[test]
fn a_bulk_call_takes_two_to_the_24_items() {
    let mut capped = Capped::new(Server::start());
    let lines = vec![b'\n'; (1 << 24) + 1];
    for command in ["BF.BULKADD", "BF.BULKEXISTS"] {
        for framing in ["LINES", "WIDTH 1"] {
            capped.refuses_with(&format!("{command} key {framing}"), &lines, "16777216");
        }
    }
    let bitmap: Vec<u8> = capped
        .client
        .get_with("BF.BULKEXISTS key WIDTH 1", &lines[1..]);
    assert_eq!(bitmap.len(), 1 << 21);
}

/// Each way for a client to make a filter take 24 MB or more.
fn refuses_large_filters(capped: &mut Capped, capacity: u64, reason: &str) {
    let source = Server::start();
    for layout in ["BLOCKED 1", "CLASSIC"] {
        let reserve = format!("BF.RESERVE large 0.01 {capacity} {layout}");
        capped.refuses(&reserve, reason);
        source.client().run(&reserve);
        let header: (String, Vec<u8>) = source.client().get("BF.SCANDUMP large 0");
        capped.refuses_with("BF.LOADCHUNK large", header, reason);
        source.client().run("DEL large");

        let first = capacity / 30_000;
        let client = &mut capped.client;
        client.run(&format!(
            "BF.RESERVE grows 1e-9 {first} EXPANSION 30000 {layout}"
        ));
        client.get_with::<()>("BF.MADD grows", items(0..first));
        capped.refuses("BF.ADD grows one-more", reason);
        assert_holds(&mut capped.client, "grows", 0..first);
        capped.client.run("DEL grows");
    }
}

#[test]
fn bf_max_bytes_refuses_one_byte_more() {
    let source = Server::start();
    let reserve = "BF.RESERVE key 0.01 1000000";
    let error = Config::with_module_args("bf-max-bytes 1")
        .start()
        .client()
        .error(reserve);
    let bytes: u64 = error.split(' ').find_map(|word| word.parse().ok()).unwrap();
    source.client().run(reserve);
    let (size,): (u64,) = source.client().get("BF.INFO key SIZE");
    assert!(
        size.abs_diff(bytes) < 100,
        "{error}, but the size is {size}"
    );

    let start =
        |bytes| Capped::new(Config::with_module_args(&format!("bf-max-bytes {bytes}")).start());
    start(bytes).client.run(reserve);
    let mut capped = start(bytes - 1);
    capped.refuses(reserve, "bf-max-bytes");
    capped.refuses("BF.RESERVE key 0.01 1000000 WINDOW 60", "bf-max-bytes");
    refuses_large_filters(&mut capped, 20_000_000, "bf-max-bytes");
}

#[test]
fn a_filter_that_cannot_fit_under_maxmemory_is_refused_and_evicts_nothing() {
    for policy in ["noeviction", "allkeys-lru"] {
        let config = Config::default().line(&format!("maxmemory-policy {policy}"));
        let mut capped = Capped::new(config.line("maxmemory 24mb").start());
        capped.client.run("BF.RESERVE kept 0.01 10000000");
        refuses_large_filters(&mut capped, 20_000_000, "maxmemory");
        assert_eq!(capped.client.int("EXISTS kept"), 1);
        match policy {
            "noeviction" => {
                capped.refuses("BF.RESERVE second 0.01 10000000", "left below maxmemory")
            }
            _ => capped.client.run("BF.RESERVE second 0.01 10000000"),
        }
    }
}

#[test]
fn memory_that_the_system_will_not_give_is_an_error_and_no_crash() {
    let server = Config::with_module_args("bf-max-bytes 1000gb").start();
    let mut client = server.client();
    client.run("BF.INSERT held CAPACITY 400000000 ITEMS item:0");
    let header: (String, Vec<u8>) = client.get("BF.SCANDUMP held 0");
    client.get_with::<()>("BF.LOADCHUNK upload", header);
    client.run("BF.RESERVE window 0.01 4000000000 WINDOW 60");
    let payload: Vec<u8> = client.get("DUMP upload");

    let mut capped = Capped::new(server);
    refuses_large_filters(&mut capped, 400_000_000, "could not allocate");
    capped.refuses("BF.ADD window a", "could not allocate");
    capped.refuses("BF.MERGE merged held", "could not allocate");
    capped.refuses("BF.CLEAR held", "could not allocate");
    capped.refuses("COPY held copy", "module key");
    capped.refuses("COPY upload copy", "module key");
    capped.refuses_with("RESTORE copy 0", payload, "Bad data format");
    assert_holds(&mut capped.client, "held", 0..1);
}

fn fields(numbers: std::ops::Range<u64>) -> Vec<(u64, &'static str)> {
    numbers.map(|number| (number, "")).collect()
}

#[test]
fn a_tables_records_are_taken_at_their_limits_and_refused_past_them() {
    let mut capped = Capped::new(Server::start());
    let set = "IPRANGE.SET key ::1 FIELDS";
    capped.refuses_with(set, fields(0..1025), "at most 1024 fields");
    capped.client.get_with::<()>(set, fields(0..1024));
    capped.refuses_with(set, ("v", "v".repeat(65_536)), "at most 65536 bytes");
    capped.client.get_with::<()>(set, ("v", "v".repeat(65_535)));

    let get = "IPRANGE.GET key ::1 FIELDS";
    capped.refuses_with(get, items(0..1025), "at most 1024 fields");
    capped.client.get_with::<Value>(get, items(0..1024));

    capped.refuses(
        "IPRANGE.SET key ::1 PXAT 9223372036854775808",
        "invalid expire time",
    );
    capped
        .client
        .run("IPRANGE.SET key ::1 PXAT 9223372036854775807");

    for range in 0..10 {
        let set = format!("IPRANGE.SET names {range} FIELDS");
        capped
            .client
            .get_with::<()>(&set, fields(range * 1000..(range + 1) * 1000));
    }
    capped.refuses(
        "IPRANGE.SET names 10 FIELDS another v",
        "at most 10000 distinct",
    );
}

#[test]
fn an_address_may_lie_in_256_ranges_and_in_1024_of_a_load() {
    let nested = |depth| plain(&format!("IPRANGE.SET deep 0-{depth}"));
    let mut capped = Capped::new(Server::start());
    run_all(&mut capped.client, &Vec::from_iter((1..=256).map(nested)));
    capped.refuses_with("", nested(257), "more than 256 ranges");

    // Only a replay can make a table this deep.
    let mut aof = Vec::new();
    (1..=1025).for_each(|depth| encode(&mut aof, &nested(depth)));
    let source = Config::default()
        .line("appendonly yes")
        .file("appendonly.aof", &aof)
        .start();
    let chunks = loads(&mut source.client(), "IPRANGE", "deep", "loaded");
    capped.refuses_with("", &chunks[0], "more than 1024 ranges");
    source.client().run("IPRANGE.DEL deep 0-1025");
    run_all(
        &mut capped.client,
        &loads(&mut source.client(), "IPRANGE", "deep", "loaded"),
    );
}

#[test]
fn a_tables_chunk_may_take_one_mib() {
    let mut capped = Capped::new(Server::start());
    let mut chunk = b"BRIP\x01".to_vec();
    chunk.resize((1 << 20) + 1, 0);
    capped.refuses_with("IPRANGE.LOADCHUNK key 1", &chunk, "at most 1048576 bytes");
    capped.refuses_with("IPRANGE.LOADCHUNK key 1", &chunk[..1 << 20], "damaged");
}

#[test]
#[ignore = "dumps 16,000 chunks"]
fn a_tables_dump_cursor_outlives_8191_others() {
    let mut capped = Capped::new(Server::start());
    fill_table(&mut capped.client, "long", 30_000);
    for range in 0..20 {
        let set = format!("IPRANGE.SET other {range} FIELDS {range}");
        capped.client.get_with::<()>(&set, "v".repeat(60_000));
    }
    let mut cursor_after = |others: u32| {
        let (cursor, _): (String, Value) = capped.client.get("IPRANGE.SCANDUMP long 0");
        (0..others).for_each(|_| capped.client.run("IPRANGE.SCANDUMP other 0"));
        let next = capped
            .client
            .try_with::<()>("IPRANGE.SCANDUMP long", cursor);
        next.map_err(|error| error.to_string())
    };
    cursor_after(8191).unwrap();
    assert!(cursor_after(8192).unwrap_err().contains("too old"));
}
