//! `copy`.

use bloomrange_testkit::{Config, redisbloom_path};

use crate::inputs::{items, networks};
use crate::rig::{Outcome, Rig};

fn copy(from: &Rig, to: &Rig, rest: &str) -> Outcome {
    from.run(&format!("copy --to {} {rest}", to.server.url()))
}

#[test]
fn filters_windows_and_tables_arrive_whole_with_their_ttls() {
    let (mut from, mut to) = (Rig::start(), Rig::start());
    from.pipe("add k:grown", items(0..50_000)).ok();
    from.pipe("add k:large --capacity 20000000", items(0..1000))
        .ok();
    from.pipe("add k:window --window 1d", items(0..1000)).ok();
    from.pipe("import k:table", networks(100_000, "new")).ok();
    from.client.run("EXPIRE k:table 5000");
    from.client.run("SET k:text x");
    from.client.run("BF.ADD other a");
    let outcome = copy(&from, &to, "k:*");
    assert_eq!(
        outcome.says("1 key of other types").ok(),
        "k:grown\nk:large\nk:table\nk:window\n"
    );
    assert!((4900..=5000).contains(&to.client.int("TTL k:table")));
    assert_eq!(to.client.int("TTL k:large"), -1);
    from.client.run("DEL k:text other");
    assert_eq!(to.client.digest(), from.client.digest());
}

#[test]
fn an_existing_key_is_left_alone_unless_told() {
    let (mut from, mut to) = (Rig::start(), Rig::start());
    for key in ["a", "b", "c"] {
        from.client.run(&format!("BF.ADD {key} new"));
    }
    to.client.run("BF.ADD a old");
    to.client.run("SET b precious");
    copy(&from, &to, "*").fails_with("'a' was not copied: the destination has it; add --replace");
    assert_eq!(to.client.get::<Vec<u8>>("BF.MEXISTS a old new"), [1, 0]);
    assert_eq!(to.client.int("BF.EXISTS c new"), 1);
    copy(&from, &to, "* --replace").fails_with("'b' was not copied: the destination has a string");
    assert_eq!(to.client.get::<Vec<u8>>("BF.MEXISTS a old new"), [0, 1]);
    assert_eq!(to.client.get::<String>("GET b"), "precious");
    copy(&from, &to, "typo*").fails_with("no filter or table matches");
}

#[test]
fn a_filter_that_the_destination_refuses_leaves_nothing_and_the_rest_go_on() {
    let (mut from, mut to) = (
        Rig::start(),
        Rig::with(&Config::with_module_args("bf-max-bytes 1000000")),
    );
    from.client.run("BF.RESERVE large 0.01 5000000");
    from.client.run("BF.ADD small a");
    copy(&from, &to, "*")
        .fails_with("'large' was not copied")
        .fails_with("bf-max-bytes");
    assert_eq!(to.client.get::<Vec<String>>("KEYS *"), ["small"]);
}

#[test]
fn a_filter_beyond_512_mb_is_copied() {
    let (from, mut to) = (Rig::start(), Rig::start());
    from.pipe("add f --capacity 450000000", items(0..100_000))
        .ok();
    copy(&from, &to, "f").ok();
    assert!(to.client.int("MEMORY USAGE f") > 512 << 20);
    assert_eq!(to.pipe("check f --missing", items(0..100_000)).ok(), "");
}

#[test]
fn a_classic_filter_keeps_its_layout_from_redisbloom_too() {
    let peer = redisbloom_path().map(|path| Config::bare().module(&path, ""));
    for config in peer
        .into_iter()
        .chain([Config::with_module_args("bf-layout classic")])
    {
        let (mut from, mut to) = (Rig::with(&config), Rig::start());
        let items = items(0..5000);
        from.client
            .get_with::<()>("BF.MADD f", items.lines().collect::<Vec<_>>());
        copy(&from, &to, "f").ok();
        assert_eq!(to.client.get::<String>("TYPE f"), "MBbloom--");
        assert_eq!(
            to.client.dump_chunks("BF", "f"),
            from.client.dump_chunks("BF", "f")
        );
    }
}
