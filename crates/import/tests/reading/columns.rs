//! Where the range is when no name says so, and what the other columns are.

use crate::rig::{Rig, assert_reads, assert_refused};

#[test]
fn the_one_column_of_addresses_is_the_range() {
    for (input, fields) in [
        (
            "seen,dst_ip,port\n2026-06-04,192.0.2.9,80\n",
            "seen=2026-06-04 port=80",
        ),
        ("id,port,dst_ip\n1,8080,192.0.2.9\n", "id=1 port=8080"),
        (
            "time,kind,dst\n1700000000,scan,192.0.2.9\n",
            "time=1700000000 kind=scan",
        ),
        (",kind,dst\n0,scan,192.0.2.9\n", "column1=0 kind=scan"),
        ("web1;192.0.2.9;Oslo\n", "column1=web1 column3=Oslo"),
        ("name ip\nweb1 192.0.2.9\n", "name=web1"),
    ] {
        assert_reads("1 IPv4", input, &[&format!("192.0.2.9-192.0.2.9 {fields}")]);
    }
    assert_reads(
        "1 IPv4",
        "16777216,16777471,1.0.0.0\n",
        &["1.0.0.0-1.0.0.255"],
    );
    assert_refused(&[(
        b"a,dst\nx,192.0.2.1\ny,192.0.2.999\nz,192.0.2.3\n",
        ":3: '192.0.2.999'",
    )]);
}

#[test]
fn two_columns_of_addresses_are_asked_about() {
    assert_reads(
        "header",
        "source_start,source_end\n1.0.0.0,1.0.0.9\n",
        &["1.0.0.0-1.0.0.9"],
    );
    assert_refused(&[
        (b"time,src,dst\nnoon,192.0.2.1,198.51.100.1\n", "--columns"),
        (
            b"src_ip,dst_ip\n192.0.2.1,198.51.100.1\n",
            "two columns hold addresses",
        ),
        (
            b"attacker,rule,victim\n192.0.2.1,ssh,198.51.100.1\n",
            "two columns hold addresses",
        ),
        (b"unban 192.0.2.1\n", "--columns"),
    ]);
}

#[test]
fn hosts_with_the_mask_of_their_network_are_not_taken_for_networks() {
    let inventory = "name,ip,netmask\na,192.0.2.10,255.255.255.0\nb,192.0.2.11,255.255.255.0\n";
    let cause = "different addresses fall into one network";
    assert_refused(&[
        (inventory.as_bytes(), cause),
        (
            b"192.0.2.10 255.255.255.0\n192.0.2.11 255.255.255.0\n",
            cause,
        ),
        (b"name,address\na,192.0.2.10/24\nb,192.0.2.11/24\n", cause),
        (
            br#"[{"ip":"192.0.2.10","mask":24},{"ip":"192.0.2.11","mask":24}]"#,
            cause,
        ),
    ]);
    let mut rig = Rig::default();
    rig.import("--skip-bad-rows", inventory).fails_with(cause);
    rig.import("--columns name,ip,-", inventory).says("2 IPv4");
    rig.import("--columns name,start,mask", inventory)
        .says("1 IPv4");
    for bans in [
        "192.0.2.10/24\n192.0.2.11/24\n",
        "ip,why\n192.0.2.10/24,a\n192.0.2.11/24,a\n",
    ] {
        rig.import("", bans).says("1 IPv4");
    }
}

#[test]
fn an_emptied_last_column_does_not_make_a_narrower_layout_fit() {
    assert_reads(
        "iptoasn",
        "1.0.0.0,1.0.0.9,64500,US,\n",
        &["1.0.0.0-1.0.0.9 asn=64500 country=US"],
    );
    assert_reads(
        "unnamed",
        "16777216,16777217,AU,Queensland,,,,,,,,\n",
        &["1.0.0.0-1.0.0.1 column3=AU column4=Queensland"],
    );
    for bounds in ["16777216,16777217", "1.0.0.0,1.0.0.1"] {
        let fields =
            "country_code=AU state1=Queensland city=Brisbane latitude=-27.4 longitude=153.1";
        assert_reads(
            "ip-location-db city",
            format!("{bounds},AU,Queensland,,Brisbane,,-27.4,153.1,\n"),
            &[&format!("1.0.0.0-1.0.0.1 {fields}")],
        );
    }
}

/// Time that grew with the square of the columns would take many minutes here.
#[test]
fn a_file_may_have_two_hundred_thousand_columns() {
    let header: String = (0..200_000).map(|column| format!("c{column},")).collect();
    let row = "x,".repeat(200_000);
    let mut rig = Rig::default();
    for name in ["network", "dst"] {
        let input = format!("{header}{name}\n{row}192.0.2.1\n{row}192.0.2.2\n");
        rig.import("--fields c199999", &input).ok();
        assert_eq!(rig.table()[1], "192.0.2.2-192.0.2.2 c199999=x");
        rig.import("", &input).fails_with("at most 1024 fields");
    }
}

#[test]
fn the_start_of_a_range_is_not_taken_for_all_of_it() {
    assert_refused(&[
        (
            b"name,start,note\na,192.0.2.0,x\n",
            "'start' is one end of a range",
        ),
        (b"us,192.0.2.0,768\n", "may hold each range's end"),
        (
            br#"[{"start": "192.0.2.0", "note": "x"}]"#,
            "no address under a key",
        ),
    ]);
}
