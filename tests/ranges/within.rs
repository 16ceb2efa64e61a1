//! `WITHIN`, on `SCAN` and on `DEL`.

use bloomrange_testkit::{Config, Server};

use crate::support::{FAR, fill, numbered, show, v};

#[test]
fn a_subnet_is_listed_and_lifted_and_wider_ranges_stay() {
    let server = Server::start();
    let client = &mut server.client();
    fill(client, "t");
    assert_eq!(
        show(client, "IPRANGE.SCAN t 0 COUNT 1 WITHIN 10.1.0.0/16"),
        "[10.1.0.0-10.1.255.255, [[range, 10.1.0.0-10.1.255.255, v, middle]]]"
    );
    assert_eq!(client.int("IPRANGE.DEL t WITHIN 10.1.0.0/16"), 2);
    assert_eq!(v(client, "t", "10.1.2.3").unwrap(), "wide");
    let changes = client.info("rdb_changes_since_last_save");
    assert_eq!(client.int("IPRANGE.DEL t WITHIN 10.1.0.0/16"), 0);
    assert_eq!(client.int("IPRANGE.DEL missing WITHIN ::/0"), 0);
    assert_eq!(client.info("rdb_changes_since_last_save"), changes);
    assert_eq!(client.int("IPRANGE.DEL t within ::/0"), 2);
    assert_eq!(client.int("IPRANGE.DEL t WITHIN 10.0.0.0/8 255.0.0.0/8"), 2);
    assert_eq!(client.int("EXISTS t"), 0);
}

#[test]
fn a_scan_goes_straight_to_its_subnet_and_a_deletion_replicates_as_one_command() {
    let primary = Server::start();
    let replica = primary.start_replica(Config::default());
    let client = &mut primary.client();
    client.load_chunks("IPRANGE", "t", &numbered(300_000, Some(FAR)));
    // A page that passed the earlier ranges would have ended long before these.
    let (cursor, page): (String, Vec<Vec<String>>) =
        client.get("IPRANGE.SCAN t 0 WITHIN 2000001-2000033");
    assert_eq!((&*cursor, page.len()), ("0", 2));

    let before = client.info_number("master_repl_offset");
    assert_eq!(client.int("IPRANGE.DEL t WITHIN 1-2999993"), 299_998);
    assert!(client.info_number("master_repl_offset") - before < 200);
    replica.await_sync_with(&primary);
    assert_eq!(replica.client().digest(), client.digest());
}

#[test]
fn bad_arguments_are_refused() {
    let server = Server::start();
    let client = &mut server.client();
    fill(client, "t");
    for (rest, reason) in [
        ("DEL t WITHIN", "at least one range"),
        ("DEL t WITHIN ::/0 10/8", "invalid range '10/8'"),
        ("DEL t 1 WITHIN ::/0", "invalid range 'WITHIN'"),
        ("SCAN t 0 WITHIN", "WITHIN takes one range"),
        ("SCAN t 0 WITHIN ::ffff:10.0.0.0/8", "write it as IPv4"),
        ("SCAN t 0 WITHIN 1 WITHIN 2", "given once"),
    ] {
        let error = client.error(&format!("IPRANGE.{rest}"));
        assert!(error.contains(reason), "{rest}: {error}");
    }
    assert_eq!(client.int("IPRANGE.CARD t"), 6);
}
