//! Plain text that is cut short, where its rows can show it.

use std::net::Ipv4Addr;

use crate::rig::{Rig, assert_refused};

#[test]
fn a_database_of_the_whole_internet_must_reach_its_end() {
    let as_text = |bits: u32| Ipv4Addr::from(bits).to_string();
    for spell in [as_text, |bits: u32| bits.to_string()] {
        let row = |block: u32| {
            format!(
                "{},{},AU\n",
                spell(block << 20),
                spell(block << 20 | 0xfffff)
            )
        };
        let mut lines = vec![format!("{},{},ZZ\n", spell(0), spell(0xff_ffff))];
        lines.extend((16..4096).map(row));
        let mut rig = Rig::default();
        rig.import("", lines.concat()).says("4,080 IPv4");
        rig.import("", lines[..2033].concat())
            .fails_with("cut short: its rows cover every address up to 127.255.255.255");
        rig.import("--allow-truncated", lines[..2033].concat())
            .says("2,032 IPv4");
        // An excerpt, and a selection.
        rig.import("", lines[..10].concat()).ok();
        rig.import("", [&lines[..9], &lines[10..2033]].concat().concat())
            .ok();
    }
}

#[test]
fn a_firehol_list_must_have_the_entries_that_it_states() {
    for entries in ["2 subnets, 257 unique IPs", "2 unique IPs"] {
        let cut = format!("#\n# Entries         : {entries}\n#\n192.0.2.1\n");
        assert_refused(&[(cut.as_bytes(), "it says that it has 2 rows, and has 1")]);
        Rig::default()
            .import("", cut + "198.51.100.0/24\n")
            .says("2 IPv4");
    }
}

#[test]
fn skipping_bad_rows_does_not_accept_a_cut() {
    let mut rig = Rig::default();
    for input in [
        "192.0.2.1\n192.0.",
        "192.0.2.1\n2001:db8:",
        "start,end,n\n1.0.0.0,1.0.0.9,a\n1.0.1.0,1.0.",
        "start,end,n\n1.0.0.0,1.0.0.9,a\n1.0.1.0",
        "deny 192.0.2.1;\ndeny 192.0",
        "deny 192.0.2.1;\ndeny 198.51.100.0/2",
        "deny 192.0.2.1;\nde",
        "network,autonomous_system_number,autonomous_system_organization\n1.0.0.0/24,1,A\n1.0.1.0/24,2",
    ] {
        rig.import("--skip-bad-rows", input)
            .fails_with("stops partway");
        rig.import("--allow-truncated", input).says("1 IPv4");
    }
}
