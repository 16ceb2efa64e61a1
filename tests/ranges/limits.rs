//! Each limit, at its value and just past it.

use bloomrange_testkit::{Config, Server};

use crate::support::{fill, v};

fn fields(numbers: std::ops::Range<usize>) -> Vec<(String, &'static str)> {
    numbers.map(|number| (format!("f{number}"), "x")).collect()
}

#[test]
fn an_address_may_lie_in_256_ranges() {
    let server = Server::start();
    let client = &mut server.client();
    (0..256).for_each(|last| client.run(&format!("IPRANGE.SET t 0-{last} FIELDS v {last}")));
    assert_eq!(
        client.error("IPRANGE.SET t 0.0.0.0/0"),
        "ERR with 0.0.0.0-255.255.255.255, more than 256 ranges would hold one address"
    );
    assert_eq!(client.int("IPRANGE.SET t 0-7 FIELDS v replaced"), 0);
    assert_eq!(client.int("IPRANGE.SET t 1-9999"), 1);
    assert_eq!(v(client, "t", "7").unwrap(), "replaced");
    let chunks = client.dump_chunks("IPRANGE", "t");
    client.load_chunks("IPRANGE", "copy", &chunks);
    assert_eq!(client.int("IPRANGE.CARD copy"), 257);
}

#[test]
fn a_record_may_have_1024_fields_and_64_kib() {
    let server = Server::start();
    let client = &mut server.client();
    let set = "IPRANGE.SET t 1 FIELDS";
    client.get_with::<()>(set, ("v", "x".repeat(65_535)));
    assert_eq!(
        client.error_with(set, ("v", "x".repeat(65_536))),
        "ERR a record's names and values may take at most 65536 bytes"
    );
    client.get_with::<()>(set, fields(0..1024));
    assert_eq!(
        client.error_with(set, fields(0..1025)),
        "ERR a record may have at most 1024 fields"
    );
    let get = "IPRANGE.GET t 1 FIELDS";
    assert_eq!(
        client.get_with::<Vec<String>>(get, vec!["f1023"; 1024]),
        vec!["x"; 1024]
    );
    assert_eq!(
        client.error_with(get, vec!["f0"; 1025]),
        "ERR FIELDS takes at most 1024 fields"
    );
}

#[test]
fn a_table_may_have_10000_field_names() {
    let server = Server::start();
    let client = &mut server.client();
    for n in 0..10 {
        client.get_with::<()>(
            &format!("IPRANGE.SET t {n} FIELDS"),
            fields(1000 * n..1000 * (n + 1)),
        );
    }
    client.run("IPRANGE.SET t 20 FIELDS f5 known");
    let line = "IPRANGE.SET t 21 FIELDS another x";
    assert_eq!(
        client.error(line),
        "ERR a table may have at most 10000 distinct field names"
    );
    client.run("IPRANGE.DEL t 9");
    client.run(line);
}

#[test]
fn a_chunk_may_take_one_mib() {
    let server = Server::start();
    let mut data = b"BRIP\x01".to_vec();
    data.resize((1 << 20) + 1, 0);
    let error = server.client().error_with("IPRANGE.LOADCHUNK t 1", data);
    assert_eq!(error, "ERR a chunk may take at most 1048576 bytes");
}

#[test]
fn above_maxmemory_a_table_can_be_read_and_shrunk_but_not_grown() {
    let server = Config::default().start();
    let client = &mut server.client();
    fill(client, "t");
    client.run("CONFIG SET maxmemory 1");
    assert!(client.error("IPRANGE.SET t 1").starts_with("OOM"));
    assert!(client.error("IPRANGE.LOADCHUNK u 1 x").starts_with("OOM"));
    assert_eq!(client.int("IPRANGE.DEL t 10.1.2.3"), 1);
    assert_eq!(v(client, "t", "10.1.2.3").unwrap(), "middle");
}
