//! Ranges at any depth of a JSON document.

use crate::rig::{Rig, assert_reads, assert_refused};

#[test]
fn a_range_takes_the_plain_values_around_it_but_not_the_documents() {
    let document = r#"{"made": "today", "regions": [
        {"name": "north", "zones": [{"name": "a", "nets": [{"cidr": "1.0.0.1", "zone": 1}]}]},
        {"name": "west", "nets": [{"cidr": "1.0.0.2", "name": "own"}]},
        {"name": "empty", "nets": []}
    ]}"#;
    let expected = [
        "1.0.0.1-1.0.0.1 regions.name=north name=a zone=1",
        "1.0.0.2-1.0.0.2 regions.name=west name=own",
    ];
    assert_reads("JSON", document, &expected);
}

#[test]
fn a_range_in_several_lists_joins_its_differing_values() {
    let items = [
        r#"{"name": "a", "region": "x", "cidrs": ["1.0.0.1", "1.0.0.2"]}"#,
        r#"{"name": "b", "region": "x", "cidrs": ["1.0.0.1"]}"#,
    ];
    let expected = [
        "1.0.0.1-1.0.0.1 name=a,b region=x list=cidrs",
        "1.0.0.2-1.0.0.2 name=a region=x list=cidrs",
    ];
    assert_reads("1 row joined", format!("[{}]", items.join(",")), &expected);
    assert_reads("1 row joined", items.join("\n"), &expected);
}

#[test]
fn in_a_plain_list_of_rows_the_last_of_a_range_stays() {
    let rows = r#"[{"ip": "1.0.0.1", "n": 1}, {"ip": "1.0.0.1", "n": 2}]"#;
    assert_reads("JSON", rows, &["1.0.0.1-1.0.0.1 n=2"]);
}

#[test]
fn where_no_key_names_the_range_it_is_the_one_address() {
    for input in [
        r#"[{"dst_ip": "1.0.0.1", "port": 80}]"#,
        "{\"dst_ip\": \"1.0.0.1\", \"port\": 80}\n{\"dst_ip\": \"1.0.0.1\", \"port\": 80}",
        r#"{"1.0.0.1": {"port": 80}}"#,
        r#"{"office": {"cidr": "1.0.0.1", "port": 80}}"#,
        r#"{"meta": {"caller": "9.9.9.9"}, "data": [{"ip": "1.0.0.1", "port": 80}]}"#,
    ] {
        assert_reads("JSON", input, &["1.0.0.1-1.0.0.1 port=80"]);
    }
    assert_reads(
        "JSON",
        r#"{"1.0.0.1": "scan"}"#,
        &["1.0.0.1-1.0.0.1 value=scan"],
    );
}

#[test]
fn what_may_mean_other_ranges_is_refused() {
    let deep = format!(
        "{}[\"1.0.0.1\"]{}",
        "{\"a\":".repeat(10_000),
        "}".repeat(10_000)
    );
    assert_refused(&[
        (
            br#"[{"src": "1.0.0.1", "dst": "1.0.0.2"}]"#,
            "'src' and 'dst' both hold addresses",
        ),
        (
            br#"{"notice": "blocked", "caller": "1.0.0.1"}"#,
            "found no IP ranges",
        ),
        (br#"[["1.0.0.0", "1.0.0.9"]]"#, "found no IP ranges"),
        (
            br#"[{"ip_range": ["1.0.0.0", "1.0.0.9"]}]"#,
            "the ends of one range",
        ),
        (deep.as_bytes(), "nested more than 32 deep"),
    ]);
}

#[test]
fn lines_are_counted_whatever_ends_them() {
    for end in ["\n", "\r\n", "\r"] {
        let document = "\u{feff}[\n\"1.0.0.1\"]\n\u{feff}[\"1.0.0.2\",\n\"x\"]".replace('\n', end);
        Rig::default().import("", document).fails_with(":4: 'x'");
    }
}

#[test]
fn comment_lines_and_code_fences_around_a_document_are_passed_over() {
    let document = "```json\n// saved today\n[\n\"1.0.0.1\"\n]\n```\n";
    assert_reads("JSON", document, &["1.0.0.1-1.0.0.1"]);
}

#[test]
fn an_error_reply_is_refused_though_it_names_an_address() {
    for reply in [
        r#"{"error": "rate limit exceeded", "ip": "203.0.113.9"}"#,
        "{\n\"errors\": [\n{\"detail\": \"quota\", \"ip\": \"203.0.113.9\"}]\n}\n",
        r#"{"success": false, "ip": "203.0.113.9"}"#,
        r#"{"status": "fail", "ip": "203.0.113.9"}"#,
    ] {
        Rig::default()
            .import("", reply)
            .fails_with("an error reply");
    }
    for data in [
        r#"{"success": true, "errors": [], "error": null, "cidrs": ["203.0.113.9/32"]}"#,
        r#"[{"error": "bad password", "ip": "203.0.113.9"}]"#,
    ] {
        Rig::default().import("", data).says("1 IPv4");
    }
}
