//! What a gateway sends: `GETIN`, and the options of `SET` for bans.

use bloomrange_testkit::Server;

use crate::support::{FAR, fill, show};

#[test]
fn getin_gives_the_reply_of_get_for_each_key() {
    let server = Server::start();
    let client = &mut server.client();
    fill(client, "t");
    client.run("IPRANGE.SET u 10.1.2.0/24 FIELDS city Lima other x v second");
    let keys = ["t", "missing", "u", "t", "u", "t", "u", "t", "u", "t"];
    for address in ["10.1.2.3", "10.200.0.0:80", "9.9.9.9", "2001:db8::6"] {
        for fields in ["", "FIELDS v range city expires-at"] {
            let each =
                keys.map(|key| show(client, &format!("IPRANGE.GET {key} {address} {fields}")));
            let line = format!("IPRANGE.GETIN {address} 10 {} {fields}", keys.join(" "));
            assert_eq!(show(client, &line), format!("[{}]", each.join(", ")));
        }
    }
}

#[test]
fn getin_names_its_keys_and_refuses_bad_arguments() {
    let server = Server::start();
    let client = &mut server.client();
    assert_eq!(
        show(
            client,
            "COMMAND GETKEYS IPRANGE.GETIN ::1 2 a FIELDS FIELDS v"
        ),
        "[a, FIELDS]"
    );
    client.run("SET text x");
    for (rest, reason) in [
        ("x 1 t", "invalid address 'x'"),
        ("1 0 t", "numkeys must be a positive integer"),
        ("1 +1 t", "numkeys must be a positive integer"),
        ("1 2 t", "numkeys is greater"),
        ("1 1 t u", "expected FIELDS"),
        ("1 1 t FIELDS", "at least one field"),
        ("1 2 t text", "WRONGTYPE"),
    ] {
        let error = client.error(&format!("IPRANGE.GETIN {rest}"));
        assert!(error.contains(reason), "{rest}: {error}");
    }
}

#[test]
fn xx_keepttl_and_ch_change_a_ban_without_making_or_prolonging_one() {
    let server = Server::start();
    let client = &mut server.client();
    assert_eq!(client.int("IPRANGE.SET t 1 XX CH FIELDS v none"), 0);
    assert_eq!(client.int("EXISTS t"), 0);
    client.run(&format!("IPRANGE.SET t 1 PXAT {FAR} FIELDS v old"));
    assert_eq!(client.int("IPRANGE.SET t 1 XX KEEPTTL CH FIELDS v new"), 1);
    let changes = client.info("rdb_changes_since_last_save");
    assert_eq!(client.int("IPRANGE.SET t 1 KEEPTTL CH FIELDS v new"), 0);
    assert_eq!(client.info("rdb_changes_since_last_save"), changes);
    assert_eq!(
        show(client, "IPRANGE.GET t 1 FIELDS v expires-at"),
        format!("[new, {FAR}]")
    );
}

#[test]
fn options_that_contradict_each_other_are_refused() {
    let server = Server::start();
    let client = &mut server.client();
    for (rest, reason) in [
        ("1 NX XX", "only one of NX and XX"),
        ("1 KEEPTTL EX 5", "KEEPTTL cannot be given"),
        ("1 GT KEEPTTL", "KEEPTTL cannot be given"),
        ("1 XX FIELDS range x", "reserved"),
        ("::ffff:192.0.2.1/64", "write it as IPv4"),
    ] {
        let error = client.error(&format!("IPRANGE.SET t {rest}"));
        assert!(error.contains(reason), "{rest}: {error}");
    }
    assert_eq!(client.int("EXISTS t"), 0);
}
