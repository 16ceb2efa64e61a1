//! What each command replies.

use bloomrange_testkit::Server;

use crate::support::{FAR, fill, info, numbered, scan, show, v};

#[test]
fn addresses_find_their_ranges_and_gaps_find_nil_also_after_a_restart() {
    let mut server = Server::start();
    for (range, value) in [("0-100", "a"), ("201-300", "b"), ("301-400", "c")] {
        assert_eq!(
            server
                .client()
                .int(&format!("IPRANGE.SET t {range} FIELDS v {value}")),
            1
        );
    }
    for _ in 0..2 {
        let found = show(
            &mut server.client(),
            "IPRANGE.MGET t 0 100 101 150 201 300 301 401 FIELDS v",
        );
        assert_eq!(found, "[[a], [a], nil, nil, [b], [b], [c], nil]");
        server.save_and_restart();
    }
}

#[test]
fn a_record_is_the_range_then_the_expiry_then_the_fields_as_given() {
    let server = Server::start();
    let client = &mut server.client();
    client.run(&format!(
        "iprange.set t 1.184.3.9/17 pxat {FAR} fields z 1 city 广州市 a 07047"
    ));
    let range = "1.184.0.0-1.184.127.255";
    assert_eq!(
        show(client, "IPRANGE.GET t 1.184.3.9"),
        format!("[range, {range}, expires-at, {FAR}, z, 1, city, 广州市, a, 07047]")
    );
    assert_eq!(
        show(
            client,
            "IPRANGE.GET t 1.184.3.9 FIELDS a none expires-at range a"
        ),
        format!("[07047, nil, {FAR}, {range}, 07047]")
    );
    assert_eq!(client.int(&format!("IPRANGE.SET t {range}")), 0);
    assert_eq!(
        show(client, "IPRANGE.GET t 1.184.3.9"),
        format!("[range, {range}]")
    );
    assert_eq!(
        show(client, "IPRANGE.GET t 1.184.3.9 FIELDS a expires-at"),
        "[nil, nil]"
    );
}

#[test]
fn names_and_values_are_any_bytes() {
    let mut server = Server::start();
    let fields: [&[u8]; 6] = [b"\xff\0\r\n", b"\0\xfe%s", b"", b"", b"FIELDS", b"NX"];
    server
        .client()
        .get_with::<()>("IPRANGE.SET t 1 FIELDS", &fields);
    server.save_and_restart();
    let record: Vec<Vec<u8>> = server.client().get("IPRANGE.GET t 1");
    assert_eq!(record[2..], fields);
    assert_eq!(
        show(&mut server.client(), "IPRANGE.GET t 1 FIELDS FIELDS"),
        "[NX]"
    );
}

#[test]
fn resp3_gets_maps_and_booleans() {
    let server = Server::start();
    let mut wire = server.wire();
    wire.call(&["IPRANGE.SET", "t", "1", "FIELDS", "v", "a"]);
    let record = "$5\r\nrange\r\n$15\r\n0.0.0.1-0.0.0.1\r\n$1\r\nv\r\n$1\r\na\r\n";
    assert_eq!(
        wire.call(&["IPRANGE.GET", "t", "1"]),
        format!("*4\r\n{record}").as_bytes()
    );
    assert_eq!(wire.call(&["IPRANGE.EXISTS", "t", "1"]), b":1\r\n");
    wire.call(&["HELLO", "3"]);
    assert_eq!(wire.call(&["IPRANGE.GET", "t", "2"]), b"_\r\n");
    if Server::version() >= (7, 0) {
        assert_eq!(
            wire.call(&["IPRANGE.GET", "t", "1"]),
            format!("%2\r\n{record}").as_bytes()
        );
        assert_eq!(wire.call(&["IPRANGE.EXISTS", "t", "2"]), b"#f\r\n");
        assert!(wire.call(&["IPRANGE.INFO", "t"]).starts_with(b"%8\r\n"));
    }
}

#[test]
fn two_single_addresses_inside_a_wide_range_do_not_hide_the_rest_of_it() {
    let server = Server::start();
    let client = &mut server.client();
    client.run("IPRANGE.SET t 10.0.0.0/24 FIELDS v wide");
    client.run("IPRANGE.SET t 10.0.0.5 FIELDS v five");
    client.run("IPRANGE.SET t 10.0.0.9 FIELDS v nine");
    let line = "IPRANGE.MGET t 10.0.0.4 10.0.0.5 10.0.0.6 10.0.0.9 10.0.0.10 10.0.0.255 FIELDS v";
    assert_eq!(
        show(client, line),
        "[[wide], [five], [wide], [nine], [wide], [wide]]"
    );
    assert_eq!(client.int("IPRANGE.DEL t 10.0.0.5"), 1);
    assert_eq!(v(client, "t", "10.0.0.5").unwrap(), "wide");
}

#[test]
fn the_narrowest_range_answers_and_among_equals_the_later() {
    let server = Server::start();
    let client = &mut server.client();
    for range in ["15-25", "0-99", "10-20", "18-19"] {
        client.run(&format!("IPRANGE.SET t {range} FIELDS v {range}"));
    }
    assert_eq!(v(client, "t", "16").unwrap(), "15-25");
    let records: Vec<Vec<String>> = client.get("IPRANGE.MATCHES t 18");
    let values: Vec<_> = records.iter().map(|record| &record[3]).collect();
    assert_eq!(values, ["18-19", "15-25", "10-20", "0-99"]);
    assert_eq!(show(client, "IPRANGE.MATCHES t 100"), "[]");
}

#[test]
fn addresses_are_found_as_servers_log_them() {
    let server = Server::start();
    let client = &mut server.client();
    for range in ["192.0.2.0/24", "2001:db8::/32", "fe80::/10"] {
        client.run(&format!("IPRANGE.SET t {range}"));
    }
    for address in [
        "::ffff:192.0.2.1",
        "192.0.2.1:8080",
        "[2001:db8::1]:443",
        "[2001:db8::1]",
        "fe80::1%eth0",
        " 192.0.2.1 ",
        "3221225985",
    ] {
        assert!(
            client.get_with::<bool>("IPRANGE.EXISTS t", address),
            "{address}"
        );
    }
}

#[test]
fn a_bad_address_is_an_error_and_never_a_miss() {
    let server = Server::start();
    let client = &mut server.client();
    client.run("IPRANGE.SET t 0.0.0.0/0 FIELDS v a");
    for command in [
        "GET t",
        "GET missing",
        "EXISTS t",
        "MATCHES t",
        "SET t",
        "DEL t",
    ] {
        let error = client.error(&format!("IPRANGE.{command} 192.012.1.1"));
        assert!(
            error.contains("'192.012.1.1': a zero-padded number"),
            "{error}"
        );
    }
    let reply = server
        .wire()
        .call(&["IPRANGE.MGET", "t", "1", "一\r\n", "::1", "FIELDS", "v"]);
    let error = r"-ERR invalid address '\xe4\xb8\x80\r\n': not an IPv4 or IPv6 address";
    assert_eq!(
        reply,
        format!("*3\r\n*1\r\n$1\r\na\r\n{error}\r\n$-1\r\n").as_bytes()
    );
}

#[test]
fn a_range_may_end_at_the_last_address_and_the_families_are_separate() {
    let server = Server::start();
    let client = &mut server.client();
    let highest = "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff";
    client.run("IPRANGE.SET t ::/0 FIELDS v all");
    client.run("IPRANGE.SET t ::ffff:0:0/96 FIELDS v mapped");
    client.run(&format!("IPRANGE.SET t ffff::1-{highest} FIELDS v top6"));
    client.run("IPRANGE.SET t 255.255.255.1-255.255.255.255 FIELDS v top4");
    client.run("IPRANGE.SET t ::ffff:1.2.3.0/120 FIELDS v inside");
    let line = format!(
        "IPRANGE.MGET t {highest} 255.255.255.255 :: 8.8.8.8 ::ffff:8.8.8.8 1.2.3.4 FIELDS v"
    );
    assert_eq!(
        show(client, &line),
        "[[top6], [top4], [all], nil, nil, [inside]]"
    );
}

#[test]
fn nx_leaves_an_existing_range_alone() {
    let server = Server::start();
    let client = &mut server.client();
    assert_eq!(client.int("IPRANGE.SET t 1-9 NX FIELDS v first"), 1);
    assert_eq!(client.int("IPRANGE.SET t 1-9 NX EX 5 FIELDS v second"), 0);
    assert_eq!(
        show(client, "IPRANGE.GET t 1 FIELDS v expires-at"),
        "[first, nil]"
    );
    assert_eq!(client.int("IPRANGE.SET t 1-8 NX"), 1);
}

#[test]
fn del_removes_exactly_the_ranges_named_and_the_last_takes_the_key() {
    let server = Server::start();
    let client = &mut server.client();
    client.run("IPRANGE.SET t 10.0.0.0/8");
    client.run("IPRANGE.SET t ::1");
    assert_eq!(client.int("IPRANGE.DEL t 10.0.0.1 10.0.0.0/7"), 0);
    assert_eq!(
        client.int("IPRANGE.DEL t 10.0.0.0-10.255.255.255 10.0.0.0/8"),
        1
    );
    assert_eq!(client.int("IPRANGE.CARD t"), 1);
    assert_eq!(client.int("IPRANGE.DEL t ::1"), 1);
    assert_eq!(client.int("EXISTS t"), 0);
}

#[test]
fn a_missing_key_reads_as_an_empty_table() {
    let server = Server::start();
    let client = &mut server.client();
    for (line, reply) in [
        ("GET t 1", "nil"),
        ("MGET t 1 2 FIELDS v", "[nil, nil]"),
        ("EXISTS t 1", "0"),
        ("MATCHES t 1", "[]"),
        ("SCAN t 0", "[0, []]"),
        ("CARD t", "0"),
        ("DEL t 1", "0"),
    ] {
        assert_eq!(show(client, &format!("IPRANGE.{line}")), reply);
    }
    assert_eq!(client.error("IPRANGE.INFO t"), "ERR no such key");
    assert_eq!(client.error("IPRANGE.SCANDUMP t 0"), "ERR no such key");
}

#[test]
fn scan_gives_every_record_in_address_order_in_bounded_pages() {
    let server = Server::start();
    let client = &mut server.client();
    fill(client, "t");
    let firsts = [
        "10.0.0.0",
        "10.1.0.0",
        "10.1.2.3",
        "255.255.255.0",
        "::",
        "2001:db8::5",
    ];
    for count in [1, 2, 6, 100] {
        let records = scan(client, "t", count);
        assert!(
            records
                .iter()
                .map(|record| record[1].split('-').next().unwrap())
                .eq(firsts)
        );
    }
    client.load_chunks("IPRANGE", "big", &numbered(30_000, None));
    let (cursor, page): (String, Vec<Vec<String>>) =
        client.get("IPRANGE.SCAN big 0 COUNT 99999999");
    assert!(cursor != "0" && page.len() >= 1000);
    assert_eq!(scan(client, "big", 99_999_999).len(), 30_000);
}

#[test]
fn info_counts_what_is_in_use_and_the_rest_is_freed() {
    let server = Server::start();
    let client = &mut server.client();
    fill(client, "t");
    let counts = "ranges, 6, ipv4-ranges, 4, ipv6-ranges, 2, expiring-ranges, 1, expired-ranges, 0";
    let memory = info(client, "t", "memory");
    assert_eq!(
        show(client, "IPRANGE.INFO t"),
        format!("[{counts}, records, 5, memory, {memory}, fields, [city, v]]")
    );
    client.run("IPRANGE.SET t 10.0.0.0/8 FIELDS v middle");
    client.run("IPRANGE.DEL t ::/0");
    assert_eq!(info(client, "t", "records"), 3);
    assert!(show(client, "IPRANGE.INFO t").ends_with("fields, [v]]"));
}

#[test]
fn a_refused_command_says_why_and_changes_nothing() {
    let server = Server::start();
    let client = &mut server.client();
    fill(client, "t");
    let digest = client.digest();
    for (line, reason) in [
        ("SET $", "wrong number of arguments"),
        ("SET $ 9-1", "the first address is above the last"),
        ("SET $ 1-::1", "one end is IPv4 and the other IPv6"),
        ("SET $ 1.2.3.4/33", "prefix length"),
        ("SET $ 10/8", "as in 10.0.0.0/8"),
        ("SET $ 1.2.3.4:80", "invalid range"),
        ("SET $ 1 LT", "unknown option 'LT'"),
        ("SET $ 1 country CN", "unknown option 'country'"),
        ("SET $ 1 EX", "invalid expire time"),
        ("SET $ 1 EX 0", "invalid expire time"),
        ("SET $ 1 PX -1", "invalid expire time"),
        ("SET $ 1 EX 1.5", "invalid expire time"),
        ("SET $ 1 EXAT 9223372036854775807", "invalid expire time"),
        ("SET $ 1 PX 9223372036854775807", "invalid expire time"),
        ("SET $ 1 EX 1 PX 1", "only one of"),
        ("SET $ 1 FIELDS", "pairs"),
        ("SET $ 1 FIELDS a b c", "pairs"),
        ("SET $ 1 FIELDS a 1 a 2", "'a' is given twice"),
        ("SET $ 1 FIELDS range 1", "'range' is reserved"),
        (
            "SET $ 10.0.0.0/8 NX FIELDS expires-at 1",
            "'expires-at' is reserved",
        ),
        (
            "SET $ 10.0.0.0/8 PXAT 1 FIELDS range 1",
            "'range' is reserved",
        ),
        ("DEL $", "wrong number of arguments"),
        ("DEL $ 10.0.0.0/8 nonsense", "invalid range 'nonsense'"),
        ("GET $", "wrong number of arguments"),
        ("GET $ 1 city", "unknown option 'city'"),
        ("GET $ 1 FIELDS", "at least one field"),
        ("GET $ 10.0.0.0/8", "invalid address"),
        ("MGET $ FIELDS v", "wrong number of arguments"),
        ("EXISTS $ 1 2", "wrong number of arguments"),
        ("MATCHES $", "wrong number of arguments"),
        ("CARD $ 1", "wrong number of arguments"),
        ("INFO $ 1", "wrong number of arguments"),
        ("SCAN $ 17", "invalid cursor"),
        ("SCAN $ 0 COUNT 0", "positive integer"),
        ("SCAN $ 0 MATCH x", "unknown option 'MATCH'"),
        ("SCANDUMP $ -1", "invalid cursor"),
        ("LOADCHUNK $ x y", "invalid cursor"),
        ("LOADCHUNK $ 1", "wrong number of arguments"),
    ] {
        for key in ["t", "missing"] {
            let error = client.error(&format!("IPRANGE.{}", line.replace('$', key)));
            assert!(
                error.starts_with("ERR ") && error.contains(reason),
                "{line}: {error}"
            );
        }
    }
    assert_eq!(client.digest(), digest);
}
