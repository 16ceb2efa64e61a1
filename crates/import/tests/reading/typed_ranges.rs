//! Ranges as people type them, which are read whole or refused.

use crate::rig::Rig;

const TABLE: [&str; 2] = ["1.0.0.0-1.0.0.255", "1.0.4.0-1.0.7.255"];

fn ranges(rig: &mut Rig, options: &str, input: &str) -> Vec<String> {
    rig.import(options, input).ok();
    let range = |row: &String| row.split(' ').next().unwrap().to_owned();
    rig.table().iter().map(range).collect()
}

#[test]
fn a_range_in_parts_is_read_whole() {
    let mut rig = Rig::default();
    for input in [
        "起始IP,结束IP,国家\n1.0.0.0,1.0.0.255,AU\n1.0.4.0,1.0.7.255,CN\n",
        "部门,IP地址,子网掩码\na,1.0.0.0,255.255.255.0\nb,1.0.4.0,255.255.252.0\n",
        "1.0.0.0 - 1.0.0.255 office\n1.0.4.0 - 1.0.7.255 lab\n",
        "1.0.0.0 /24 office\n1.0.4.0 /22 lab\n",
        "1.0.0.0/255.255.255.0\n1.0.4.0/255.255.252.0\n",
        "1.0.0.0,1.0.0.255,1.0.0.0/24,a\n1.0.4.0,1.0.7.255,1.0.4.0/22,b\n",
    ] {
        assert_eq!(ranges(&mut rig, "", input), TABLE, "{input}");
    }
}

#[test]
fn an_address_may_go_without_the_end_or_mask_that_other_rows_have() {
    let mut rig = Rig::default();
    for input in [
        "ip,mask\n1.0.0.1,\n1.0.0.2,\n1.0.4.0,22\n",
        "ip,end_ip\n1.0.0.1,\n1.0.0.2,\n1.0.4.0,1.0.7.255\n",
        r#"[{"ip":"1.0.0.1","mask":null},{"ip":"1.0.4.0","mask":22},{"ip":"1.0.0.2","mask":null}]"#,
    ] {
        let expected = ["1.0.0.1-1.0.0.1", "1.0.0.2-1.0.0.2", TABLE[1]];
        assert_eq!(ranges(&mut rig, "", input), expected, "{input}");
    }
}

#[test]
fn a_field_that_may_be_the_rest_of_the_range_must_be_named() {
    let mut rig = Rig::default();
    let ends = "1.0.0.0,1.0.0.255\n1.0.4.0,1.0.7.255\n";
    let masks = "1.0.0.0,255.255.255.0\n1.0.4.0,255.255.252.0\n";
    let lengths = "1.0.0.0,24\n1.0.4.0,22\n";
    for (header, rows, second) in [
        ("network,broadcast\n", ends, "end"),
        ("Начальный IP,Конечный IP\n", ends, "end"),
        ("ip,ip2\n", "16777216,16777471\n16778240,16779263\n", "end"),
        ("IP,Subnetzmaske\n", masks, "mask"),
        ("network,bits\n", lengths, "mask"),
        ("", lengths, "mask"),
    ] {
        let input = format!("{header}{rows}");
        rig.import("", &input).fails_with("end or mask");
        let columns = format!("--columns start,{second}");
        assert_eq!(ranges(&mut rig, &columns, &input), TABLE, "{input}");
    }
    for input in [
        "ip,gateway\n1.0.0.7,1.0.0.1\n",
        "ip,hits\n1.0.0.7,24\n",
        "1.0.0.7\t9\n",
    ] {
        assert_eq!(ranges(&mut rig, "", input), ["1.0.0.7-1.0.0.7"]);
    }
}

#[test]
fn a_second_range_in_a_line_is_not_taken_for_a_field() {
    let mut rig = Rig::default();
    for input in [
        "1.1.1.1, 8.8.8.8, 9.9.9.9\n",
        "1.0.0.0/24 1.0.4.0/22\n",
        "1.0.0.0 to 1.0.0.255\n",
        "1.0.0.0 – 1.0.0.255\n",
    ] {
        rig.import("", input).fails_with("one range a line");
    }
    rig.import("", "site,ipv4,ipv6\na,1.0.0.0/24,2001:db8::/32\n")
        .fails_with("'ipv6' holds ranges too");
}

#[test]
fn a_mistyped_first_row_is_not_passed_over_as_a_title() {
    let mut rig = Rig::default();
    for first in [
        "10/8",
        "192.168/16",
        "[2001:db8::1]",
        "\u{a0}1.0.0.1",
        "'1.0.0.1'",
        "l.0.0.1",
    ] {
        rig.import("", format!("{first}\n1.0.0.2\n"))
            .fails_with("standard input:1: ");
    }
    for title in ["10/8/2026", "Top-10...", "10/2026 blocklist"] {
        rig.import("", format!("{title}\n1.0.0.2\n"))
            .says("1 row of titles");
    }
}

#[test]
fn the_first_json_row_does_not_decide_what_later_ones_lose() {
    let mut rig = Rig::default();
    let rows = r#"{"network":"1.0.0.0/24","ip":"1.0.0.0"}
{"network":"1.0.4.0/22","ip":"9.9.9.9"}"#;
    rig.import("", rows).ok();
    assert_eq!(rig.table(), [TABLE[0], "1.0.4.0-1.0.7.255 ip=9.9.9.9"]);
    let rows = r#"{"ipv4":"1.0.0.0/24","ipv6":null}
{"ipv4":null,"ipv6":"2001:db8::/32"}
{"ipv4":"1.0.4.0/22","ipv6":null}"#;
    rig.import("", rows).says("2 IPv4, 1 IPv6");
}

#[test]
fn a_json_range_does_not_shrink_to_its_first_address() {
    let mut rig = Rig::default();
    let whole = r#"{"network":"1.0.0.0/24","prefix_length":24}"#;
    let bare = r#"{"network":"1.0.4.0","prefix_length":22}"#;
    for rows in [[whole, bare], [bare, whole]] {
        assert_eq!(ranges(&mut rig, "", &rows.join("\n")), TABLE);
    }
    rig.import("", r#"[{"network":"1.0.0.0","broadcast":"1.0.0.255"}]"#)
        .fails_with("'broadcast' may hold");
    let counts = r#"[{"ip":"1.0.0.0","hits":24},{"ip":"1.0.0.7","hits":3}]"#;
    assert_eq!(
        ranges(&mut rig, "", counts),
        ["1.0.0.0-1.0.0.0", "1.0.0.7-1.0.0.7"]
    );
}

#[test]
fn a_wildcard_mask_is_not_taken_for_a_field() {
    for input in [
        "network,wildcard_mask\n192.0.2.0,0.0.0.255\n198.51.100.1,0.0.0.0\n",
        r#"{"network": "192.0.2.0", "wildcard": "0.0.0.255"}"#,
    ] {
        Rig::default()
            .import("", input)
            .fails_with("may hold each range's end or mask");
    }
}

#[test]
fn dropped_host_bits_are_noted_with_the_widest_network() {
    for (options, input) in [
        ("", "192.0.2.77/24\n192.0.2.1/2\n1.0.0.0/8\n"),
        ("", "deny 192.0.2.77/24;\ndeny 192.0.2.1/2;\n"),
        ("", r#"["192.0.2.77/24", "192.0.2.1/2"]"#),
        ("--columns start,mask", "192.0.2.77,24\n192.0.2.1,2\n"),
    ] {
        Rig::default()
            .import(options, input)
            .says("2 rows whose address is not the first")
            .says("the widest is 192.0.2.1/2, which is 192.0.0.0-255.255.255.255");
    }
}
