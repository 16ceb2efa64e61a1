//! The options of `import`, and its summary.

use crate::inputs::networks;
use crate::rig::Rig;

#[test]
fn the_summary_says_what_was_read_skipped_and_replaced() {
    let mut rig = Rig::start();
    rig.import("", networks(2, "old")).says("the key is new");
    rig.file(
        "in",
        "Title\n1,2,AU\n3,4,??\n1,2,NZ\n5,6,NZ\n5,6,NZ\n9,8,AU\n::1,::2,JP\n",
    );
    let outcome = rig.run("import t in --skip-bad-rows");
    for line in [
        "Imported 3 ranges into 't'",
        "in: start, end, country",
        "2 IPv4, 1 IPv6",
        "2 distinct",
        "fields   country",
        "1 row marked as unassigned",
        "1 row of titles",
        "1 row that cannot be read",
        "in:7: '9' and '8'",
        "1 row repeated exactly",
        "1 row repeated later with other fields",
        "memory   ",
        "replaced 2 ranges in ",
        "now 1 more",
    ] {
        outcome.says(line);
    }
    assert_eq!(rig.table("t")[0], "0.0.0.1-0.0.0.2 country=NZ");
}

#[test]
fn a_dry_run_needs_no_server() {
    let mut rig = Rig::start();
    rig.server.kill();
    rig.pipe("import t --dry-run", networks(3, "new"))
        .says("Would import 3 ranges");
}

#[test]
fn every_subcommands_help_has_an_example() {
    let rig = Rig::start();
    for name in ["", "import", "export", "lookup", "add", "check", "copy"] {
        rig.run(&format!("{name} --help")).says("Example");
    }
}

#[test]
fn shrinking_by_over_half_or_replacing_live_bans_needs_force() {
    let mut rig = Rig::start();
    rig.import("", networks(10, "old")).ok();
    rig.pipe("import t", networks(4, "new"))
        .fails_with("under half");
    rig.pipe("import t", networks(5, "new")).says("now 5 fewer");
    rig.client.run("IPRANGE.SET t 192.0.2.1 EX 600");
    rig.pipe("import t", networks(9, "new"))
        .fails_with("1 expiring range");
    assert_eq!(rig.client.int("IPRANGE.CARD t"), 6);
    rig.pipe("import t --force", networks(1, "new")).ok();
    assert_eq!(rig.client.int("IPRANGE.CARD t"), 1);
    rig.pipe("import t --force --allow-truncated", "").ok();
    assert_eq!(rig.client.int("DBSIZE"), 0);
}

#[test]
fn a_key_of_another_type_is_never_replaced() {
    let mut rig = Rig::start();
    rig.client.run("SET text precious");
    rig.client.run("BF.ADD filter a");
    for args in [
        "import text --force",
        "export text",
        "lookup text",
        "add text",
        "check text",
    ] {
        rig.pipe(args, "192.0.2.1\n")
            .fails_with("holds a value of type string");
    }
    rig.pipe("import filter", "192.0.2.1\n")
        .fails_with("holds a Bloom filter, not an IP");
    assert_eq!(rig.client.get::<String>("GET text"), "precious");
}
