//! Ranges that expire.

use bloomrange_testkit::{Client, Server, wait_until};

use crate::support::{FAR, info, now, numbered, scan, show, v};

fn expires_at(client: &mut Client, address: &str) -> Option<u64> {
    client
        .get::<(Option<u64>,)>(&format!("IPRANGE.GET t {address} FIELDS expires-at"))
        .0
}

#[test]
fn a_ban_inside_a_permanent_range_leaves_no_hole_when_it_ends() {
    let server = Server::start();
    let client = &mut server.client();
    client.run("IPRANGE.SET t 10.1.0.0/16 FIELDS v permanent");
    client.run("IPRANGE.SET t 10.1.2.3 EX 3600 FIELDS v ban");
    assert_eq!(v(client, "t", "10.1.2.3").unwrap(), "ban");
    client.run("IPRANGE.SET t 10.1.2.3 PX 30 FIELDS v ban");
    wait_until("the ban ends", || {
        v(client, "t", "10.1.2.3").unwrap() == "permanent"
    });
    client.run("IPRANGE.SET t 1");
    assert_eq!(info(client, "t", "expired-ranges"), 0);
    assert_eq!(v(client, "t", "10.1.2.3").unwrap(), "permanent");
}

#[test]
fn a_two_hour_ban_with_gt_does_not_cut_a_four_hour_one_short() {
    let server = Server::start();
    let client = &mut server.client();
    assert_eq!(client.int("IPRANGE.SET t 1 EX 14400 GT FIELDS v four"), 1);
    let four_hours = expires_at(client, "1").unwrap();
    assert_eq!(client.int("IPRANGE.SET t 1 EX 7200 GT FIELDS v two"), 0);
    assert_eq!(
        client.int(&format!(
            "IPRANGE.SET t 1 GT PXAT {four_hours} FIELDS v same"
        )),
        0
    );
    assert_eq!(client.int("IPRANGE.SET t 1 PXAT 1 GT"), 0);
    assert_eq!(
        show(client, "IPRANGE.GET t 1 FIELDS v expires-at"),
        format!("[four, {four_hours}]")
    );

    client.run("IPRANGE.SET t 1 EX 28800 GT FIELDS v eight");
    assert_eq!(v(client, "t", "1").unwrap(), "eight");
    client.run("IPRANGE.SET t 1 GT FIELDS v forever");
    client.run(&format!("IPRANGE.SET t 1 PXAT {FAR} GT FIELDS v long"));
    assert_eq!(
        show(client, "IPRANGE.GET t 1 FIELDS v expires-at"),
        "[forever, nil]"
    );
}

#[test]
fn every_form_of_expiry_becomes_an_absolute_time() {
    let mut server = Server::start();
    let before = now();
    for rest in [
        "1 EX 1000",
        "2 PX 1000000",
        &format!("3 EXAT {}", FAR / 1000),
        &format!("4 PXAT {FAR}"),
    ] {
        server.client().run(&format!("IPRANGE.SET t {rest}"));
    }
    let relative = before + 1_000_000..=now() + 1_000_000;
    server.save_and_restart();
    let times =
        ["1", "2", "3", "4"].map(|address| expires_at(&mut server.client(), address).unwrap());
    assert!(relative.contains(&times[0]) && relative.contains(&times[1]));
    assert_eq!(times[2..], [FAR, FAR]);
}

#[test]
fn a_time_in_the_past_deletes_and_creates_nothing() {
    let server = Server::start();
    let client = &mut server.client();
    assert_eq!(client.int("IPRANGE.SET t 1 EXAT 1"), 1);
    assert_eq!(client.int("EXISTS t"), 0);
    client.run("IPRANGE.SET t 1");
    assert_eq!(client.int("IPRANGE.SET t 1 EXAT 1"), 0);
    assert_eq!(client.int("EXISTS t"), 0);
}

#[test]
fn reads_skip_expired_ranges_and_change_nothing() {
    let server = Server::start();
    let client = &mut server.client();
    client.load_chunks("IPRANGE", "t", &numbered(100_000, Some(1)));
    let before = (client.digest(), client.info("rdb_changes_since_last_save"));
    for (line, reply) in [
        ("GET t 0", "nil"),
        ("MGET t 0", "[nil]"),
        ("EXISTS t 0", "0"),
        ("MATCHES t 0", "[]"),
        ("CARD t", "0"),
    ] {
        assert_eq!(show(client, &format!("IPRANGE.{line}")), reply);
    }
    assert!(scan(client, "t", 10).is_empty());
    assert_eq!(info(client, "t", "expired-ranges"), 100_000);
    assert_eq!(
        (client.digest(), client.info("rdb_changes_since_last_save")),
        before
    );
}

#[test]
fn writes_treat_an_expired_range_as_gone_and_reclaim_a_few() {
    let server = Server::start();
    let client = &mut server.client();
    client.load_chunks("IPRANGE", "t", &numbered(1000, Some(1)));
    assert_eq!(client.int("IPRANGE.SET t 9990-9994 NX FIELDS v back"), 1);
    assert_eq!(info(client, "t", "expired-ranges"), 1000 - 1 - 16);
    assert_eq!(client.int("IPRANGE.DEL t 9980-9984"), 0);
    assert_eq!(info(client, "t", "expired-ranges"), 1000 - 2 - 32);
    (0..61).for_each(|_| client.run("IPRANGE.SET t 9990-9994 FIELDS v back"));
    assert_eq!(
        (
            info(client, "t", "expired-ranges"),
            info(client, "t", "records")
        ),
        (0, 1)
    );
}

#[test]
fn deleting_the_last_unexpired_range_takes_the_key() {
    let server = Server::start();
    let client = &mut server.client();
    client.load_chunks("IPRANGE", "t", &numbered(1000, Some(1)));
    client.run("IPRANGE.SET t ::1");
    assert_eq!(client.int("IPRANGE.DEL t ::1"), 1);
    assert_eq!(client.int("EXISTS t"), 0);
}
