//! Ranges that expire.

use bloomrange_iptable::Range;
use bloomrange_testkit::{Client, Config, Server, wait_until};

use crate::support::{FAR, after_loading, build, info, now, numbered, scan, show, v};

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
    after_loading(
        client,
        &numbered(100_000, Some(1)),
        &["CLIENT PAUSE 600000 WRITE"],
    );
    let before = (client.digest(), client.info("rdb_changes_since_last_save"));
    for (line, reply) in [
        ("GET t 0", "nil"),
        ("MGET t 0", "[nil]"),
        ("GETIN 0 1 t", "[nil]"),
        ("BULKGET t LINES 0", "0\n"),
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
    let lines = [
        "IPRANGE.SET t 9990-9994 NX FIELDS v back",
        "IPRANGE.SET t 9970-9974 XX CH",
        "IPRANGE.DEL t 9980-9984",
        "IPRANGE.INFO t",
    ];
    let replies = after_loading(client, &numbered(1000, Some(1)), &lines);
    assert_eq!(replies[..3], ["1", "0", "0"]);
    let left = format!("expired-ranges, {},", 1000 - 2 - 32);
    assert!(replies[3].contains(&left), "{}", replies[3]);
    wait_until("upkeep frees the rest", || {
        info(client, "t", "records") == 1
    });
    assert_eq!(v(client, "t", "9990").unwrap(), "back");
}

#[test]
fn deleting_the_last_unexpired_range_takes_the_key_and_replicates_no_backlog() {
    let primary = Server::start();
    let replica = primary.start_replica(Config::default());
    let (client, chunks) = (&mut primary.client(), numbered(100_000, Some(1)));
    let before = client.info_number("master_repl_offset") as usize;
    let lines = ["IPRANGE.SET t ::1", "IPRANGE.DEL t ::1", "EXISTS t"];
    assert_eq!(after_loading(client, &chunks, &lines), ["1", "1", "0"]);
    replica.await_sync_with(&primary);
    assert_eq!(replica.client().int("EXISTS t"), 0);
    let loaded: usize = chunks.iter().map(|(_, data)| data.len()).sum();
    assert!(client.info_number("master_repl_offset") as usize - before - loaded < 10_000);
}

#[test]
fn short_ranges_do_not_pile_up_behind_a_backlog() {
    let primary = Server::start();
    let replica = primary.start_replica(Config::default());
    let client = &mut primary.client();
    let pile = (0..50).map(|last| {
        (
            Range::v4(0, 100_000 + last).unwrap(),
            "short".into(),
            Some(1),
        )
    });
    let bans = (0..200_000).map(|n| (Range::v4(n, n).unwrap(), "ban".into(), Some(1)));
    let lines = ["IPRANGE.SET t ::1"; 4]
        .into_iter()
        .chain(["IPRANGE.INFO t"]);
    let replies = after_loading(client, &build(bans.chain(pile)), &Vec::from_iter(lines));
    // The records of the bans and of `::1` are left, and no more that of the pile.
    assert!(replies[4].contains("records, 2,"), "{}", replies[4]);
    wait_until("upkeep frees the rest", || {
        info(client, "t", "expired-ranges") == 0
    });
    replica.await_sync_with(&primary);
    assert_eq!(replica.client().digest(), client.digest());
}

#[test]
fn an_expiry_after_the_fields_is_refused_and_not_stored_as_a_field() {
    let server = Server::start();
    let client = &mut server.client();
    for late in ["EX 60", "px 60000", "PXAT 4102444800000 note x"] {
        let error = client.error(&format!("IPRANGE.SET t 1 FIELDS reason scan {late}"));
        assert!(error.contains("must come before FIELDS"), "{error}");
    }
    assert_eq!(client.int("EXISTS t"), 0);
    assert_eq!(client.int("IPRANGE.SET t 1 FIELDS ex partner"), 1);
}
