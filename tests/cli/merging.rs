//! `import` with `--merge`, `--ttl` and `--set`.

use bloomrange_testkit::now;

use crate::inputs::networks;
use crate::rig::{Outcome, Rig, bloomrange};
use crate::swapping::Gate;

#[test]
fn a_merge_keeps_other_ranges_and_never_shortens_a_life() {
    let mut rig = Rig::start();
    for ban in [
        "192.0.2.1 EX 60 FIELDS why brief",
        "192.0.2.2 PXAT 99999999999999 FIELDS why long",
        "192.0.2.3 FIELDS why forever",
        "192.0.2.9 FIELDS why other",
    ] {
        rig.client.run(&format!("IPRANGE.SET t {ban}"));
    }
    let rows = "192.0.2.1\n192.0.2.2\n192.0.2.3\n192.0.2.4\n";
    let started = now();
    rig.pipe("import t --merge --ttl 3d --set why=feed", rows)
        .says("Merged 4 ranges into 't'")
        .says("1 new, 3 already there");
    let expiry: (u64,) = rig.client.get("IPRANGE.GET t 192.0.2.1 FIELDS expires-at");
    assert!((started..=now()).contains(&(expiry.0 - 3 * 86_400_000)));
    let expected = [
        format!("192.0.2.1-192.0.2.1 expires-at={} why=feed", expiry.0),
        "192.0.2.2-192.0.2.2 expires-at=99999999999999 why=long".into(),
        "192.0.2.3-192.0.2.3 why=forever".into(),
        format!("192.0.2.4-192.0.2.4 expires-at={} why=feed", expiry.0),
        "192.0.2.9-192.0.2.9 why=other".into(),
    ];
    assert_eq!(rig.table("t"), expected);
    rig.pipe("import t --merge --set why=final", "192.0.2.2\n192.0.2.3\n")
        .ok();
    assert_eq!(
        rig.table("t")[1..3],
        [
            "192.0.2.2-192.0.2.2 why=final",
            "192.0.2.3-192.0.2.3 why=final"
        ]
    );
}

#[test]
fn a_merge_checks_every_row_before_it_changes_anything() {
    let mut rig = Rig::start();
    let rows = networks(5000, "new");
    rig.pipe("import t --merge", format!("{rows}9.0.0.9-9.0.0.1,x,y\n"))
        .fails_with("--skip-bad-rows");
    assert_eq!(rig.client.int("DBSIZE"), 0);
    rig.pipe("import t --merge", &rows).says("5,000 new");
    rig.pipe("import whole", &rows).ok();
    assert!(rig.table("t") == rig.table("whole"));
}

#[test]
fn a_merge_fails_if_the_table_goes_midway() {
    let mut rig = Rig::start();
    rig.file("rows", networks(5000, "new"));
    let gate = Gate::before("EXEC", 3, &rig);
    let mut command = bloomrange(&gate.url, "import t --merge rows");
    let child = command.current_dir(rig.server.dir()).spawn().unwrap();
    gate.reached.recv().unwrap();
    assert_eq!(rig.client.int("DEL t"), 1);
    gate.open.send(()).unwrap();
    Outcome::of_child(child).fails_with("of the 5,000 ranges merged");
}

#[test]
fn a_later_row_of_the_same_merge_does_not_shorten_a_life() {
    let rows = "ip,expires_at,why\n192.0.2.1,4102444800,long\n192.0.2.1,4000000000,brief\n\
                192.0.2.2,,first\n192.0.2.2,,second\n192.0.2.2,4000000000,brief\n";
    let mut rig = Rig::start();
    for options in ["--merge", "--merge --exclude 10.0.0.0/8"] {
        rig.import(options, rows).says("the longest-lived is kept");
        assert_eq!(
            rig.table("t"),
            [
                "192.0.2.1-192.0.2.1 expires-at=4102444800000 why=long",
                "192.0.2.2-192.0.2.2 why=second"
            ]
        );
    }
}

#[test]
fn a_merge_shows_its_widest_range() {
    Rig::start()
        .import("--merge", "192.0.2.1 198.51.100.7\n")
        .says("widest   192.0.2.1-198.51.100.7, 104,030,727 addresses");
}
