//! `BULKGET`.

use bloomrange_testkit::Server;

use crate::support::{FAR, fill};

#[test]
fn each_address_gets_a_line_whatever_the_framing() {
    let server = Server::start();
    let client = &mut server.client();
    fill(client, "t");
    client.get_with::<()>("IPRANGE.SET t 1 FIELDS v", "a\tb\nc\rd\\");
    let mut get = |head: &str, payload: &[u8], fields: &str| -> String {
        let fields: Vec<_> = fields.split_whitespace().collect();
        client.get_with(&format!("IPRANGE.BULKGET {head}"), (payload, fields))
    };
    let lines = b"10.9.9.9\r\n\n9.9.9.9\nnonsense\n[2001:db8::5]:443\n1\n10.1.2.3";
    assert_eq!(
        get("t lines", lines, "fields v city expires-at"),
        format!(
            "1\twide\t广州市\t\n!\n0\n!\n1\tmiddle\t\t\n1\ta\\tb\\nc\\rd\\\\\t\t\n1\tban\t\t{FAR}\n"
        )
    );
    assert_eq!(get("t LINES", lines, ""), "1\n!\n0\n!\n1\n1\n1\n");
    assert_eq!(get("missing LINES", b"1\nx\n", "FIELDS v"), "0\n!\n");
    assert_eq!(get("t LINES", b"", "FIELDS v"), "");
    assert_eq!(
        get("t WIDTH 4", &[10, 1, 0, 0, 11, 0, 0, 0], "FIELDS range"),
        "1\t10.1.0.0-10.1.255.255\n0\n"
    );
    let wide = [0xffff_0a01_0203, 7].map(u128::to_be_bytes).concat();
    assert_eq!(get("t WIDTH 16", &wide, "FIELDS v"), "1\tban\n1\tall\n");
}

#[test]
fn bad_arguments_are_refused() {
    let server = Server::start();
    let client = &mut server.client();
    client.run("SET text x");
    for (rest, reason) in [
        ("t WORDS 1", "expected LINES or WIDTH"),
        ("t WIDTH 8 12345678", "WIDTH must be 4"),
        ("t WIDTH 4", "wrong number of arguments"),
        ("t WIDTH 4 12345", "not a multiple of 4"),
        ("t LINES 1 2", "expected FIELDS"),
        ("t LINES 1 FIELDS", "at least one field"),
        ("text LINES 1", "WRONGTYPE"),
    ] {
        let error = client.error(&format!("IPRANGE.BULKGET {rest}"));
        assert!(error.contains(reason), "{rest}: {error}");
    }
    assert_eq!(
        client.error_with("IPRANGE.BULKGET t WIDTH 4", vec![0u8; (4 << 20) + 4]),
        "ERR a payload may have at most 1048576 addresses"
    );
}
