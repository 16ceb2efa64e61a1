//! Lists in the words of a firewall or a web server.

use bloomrange_import::now;

use crate::rig::{Rig, assert_reads, assert_refused};

#[test]
fn rules_that_agree_give_their_ranges() {
    for input in [
        "deny 192.0.2.0/24; # scans\n\tDENY 2001:db8::1 ;\nallow all;\n",
        "Blocked networks\nallow 192.0.2.0/24; allow 2001:db8::1;\ndeny all;",
        "Order Allow,Deny\nAllow from all\nDeny from 192.0.2.0/24 2001:db8::1\n",
        "<RequireAll>\nRequire all granted\nRequire not ip 192.0.2.0/24\nRequire not ip 2001:db8::1\n</RequireAll>\n",
        "*filter\n:INPUT ACCEPT [0:0]\n-A INPUT -s 192.0.2.0/24 -j DROP\nip6tables -I INPUT -s 2001:db8::1 -j REJECT\nCOMMIT\n",
    ] {
        assert_reads(
            "firewall",
            input,
            &["192.0.2.0-192.0.2.255", "2001:db8::1-2001:db8::1"],
        );
    }
}

#[test]
fn rules_that_a_table_cannot_follow_are_refused() {
    assert_refused(&[
        (
            b"allow 192.0.2.7;\ndeny 192.0.2.0/24;\n",
            "would match both (see lines 1 and 2)",
        ),
        (b"deny 192.0.2.7;\ndeny 192.0.2.999;\n", ":2: '192.0.2.999'"),
        (
            b"Deny from 192.0.2.7\nDeny from 10\n",
            ":2: '10' is no whole address",
        ),
        (b"add a 192.0.2.0/24\nadd a 192.0.2.7 nomatch\n", ":2: "),
        (b"add a 192.0.2.7\ndel a 192.0.2.7\n", ":2: "),
        (
            b"-A IN -s 192.0.2.1 -p tcp --dport 22 -j DROP\n-A IN -s 192.0.2.7 -j DROP\n",
            ":1: ",
        ),
    ]);
}

#[test]
fn ipset_gives_its_sets_names_comments_and_timeouts() {
    let (mut rig, before) = (Rig::default(), now());
    let saved = "create a hash:net timeout 0\nadd a 192.0.2.1 timeout 0 comment \"ssh; twice\"\n\
                 add a 192.0.2.2 timeout 600\ncreate b hash:ip\nadd b 192.0.2.1 timeout 5\n";
    rig.import("", saved).ok();
    assert_eq!(
        rig.table()[0],
        "192.0.2.1-192.0.2.1 list=a,b description=ssh; twice"
    );
    let expiry = rig.built.entries_after(None).nth(1).unwrap().expires_at;
    assert!((before + 600_000..=now() + 600_000).contains(&expiry.unwrap()));
}

#[test]
fn a_peerguardian_label_may_hold_anything() {
    for label in ["Lab: scanners, Inc", "add me now", "\"A\" #2", "<none>"] {
        let expected = format!("192.0.2.0-192.0.2.9 description={label}");
        assert_reads(
            "firewall",
            format!("{label}:192.0.2.0-192.0.2.9\n"),
            &[&expected],
        );
    }
}

#[test]
fn iptables_and_ufw_rules_may_have_comments_and_any_destination() {
    for rule in [
        r#"-A INPUT -s 192.0.2.1 -m comment --comment "bad #2; again" -j DROP"#,
        r#"iptables -I INPUT -s 192.0.2.1 -j DROP -m comment --comment "bad #2; again""#,
    ] {
        let expected = "192.0.2.1-192.0.2.1 description=bad #2; again";
        assert_reads("firewall", format!("{rule}\n"), &[expected]);
    }
    for rule in [
        "-A INPUT -s 192.0.2.1 -m comment --comment 'bad one' -j REJECT --reject-with tcp-reset",
        "sudo ufw insert 1 deny in from 192.0.2.1 to any comment 'bad one'",
    ] {
        let expected = "192.0.2.1-192.0.2.1 description=bad one";
        assert_reads("firewall", format!("{rule}\n"), &[expected]);
    }
    assert_reads(
        "firewall",
        "ufw deny from 192.0.2.1 to any\n",
        &["192.0.2.1-192.0.2.1"],
    );
}

#[test]
fn a_narrower_rule_is_a_bad_row_even_alone_and_gives_no_range() {
    for rule in [
        "-A INPUT -s 192.0.2.1 -p tcp --dport 22 -j DROP\n",
        "-A INPUT -s 192.0.2.1 -j REJECT -p tcp --dport 22\n",
        "ufw deny from 192.0.2.1 to any port 22\n",
        "ufw deny from 192.0.2.1 to 198.51.100.1\n",
        "add bans 192.0.2.1,tcp:80 nomatch\n",
    ] {
        let mut rig = Rig::default();
        rig.import("", rule)
            .fails_with("is not a rule about whole ranges alone");
        rig.import("--skip-bad-rows", rule).says("0 IPv4");
    }
}

#[test]
fn nftables_is_refused_by_name_and_never_read_in_part() {
    for input in [
        "table inet filter {\n\tset bans {\n\t\telements = { 192.0.2.1, 192.0.2.8/29,\n\t\t\t10.0.0.0/8 }\n\t}\n}\n",
        "elements = { 192.0.2.1,\n10.0.0.0/8 }\n",
        "add element inet filter bans { 203.0.113.0/24 }\n",
        "nft add rule inet filter input ip saddr 192.0.2.1 drop\n",
        "define bans = {\n192.0.2.1,\n192.0.2.9\n}\n",
        r#"{"nftables": [{"set": {"elem": ["192.0.2.1", {"prefix": {"addr": "10.0.0.0", "len": 8}}]}}]}"#,
    ] {
        Rig::default()
            .import("--skip-bad-rows", input)
            .fails_with("language of nftables");
    }
}
