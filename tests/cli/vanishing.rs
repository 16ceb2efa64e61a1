//! Keys that go, or are replaced, while a command runs. And commands that are stopped for a while.

use std::thread::sleep;
use std::time::Duration;

use bloomrange_testkit::wait_until;

use crate::inputs::networks;
use crate::rig::Rig;
use crate::running::Running;

/// Each way for the key `k` to go.
const LOSSES: [&[&str]; 3] = [
    &["DEL k"],
    &["PEXPIRE k 1"],
    &[
        "CONFIG SET maxmemory-policy allkeys-lru",
        "CONFIG SET maxmemory 1",
        "CONFIG SET maxmemory 0",
    ],
];

fn lose(rig: &mut Rig, steps: &[&str]) {
    steps.iter().for_each(|step| rig.client.run(step));
    wait_until("the key is gone", || rig.client.int("EXISTS k") == 0);
}

/// Starts `add`, and waits until it has added a first line.
fn adding(rig: &mut Rig, options: &str) -> Running {
    rig.client.run("DEL k");
    let mut add = Running::start(&mut rig.command(&format!("add k {options}")));
    add.feed("first\nsecond\n");
    wait_until("it is added", || rig.client.int("BF.EXISTS k second") == 1);
    add
}

#[test]
fn add_stops_and_makes_no_new_filter_when_its_key_goes() {
    let mut rig = Rig::start();
    for (steps, options) in LOSSES
        .into_iter()
        .zip(["--window 3d", "--capacity 5000", ""])
    {
        let mut add = adding(&mut rig, options);
        lose(&mut rig, steps);
        add.feed("later\n");
        add.finish()
            .fails_with("'k' is gone: it was deleted or evicted, or it expired");
        assert_eq!(rig.client.int("EXISTS k"), 0);
    }
}

#[test]
fn add_stops_when_another_filter_takes_the_place_of_its_own() {
    let mut rig = Rig::start();
    for (options, cause) in [
        ("--window 3d", "should be a window of 259,200 seconds"),
        (
            "--window 3d --capacity 100",
            "and is a filter for 100 items",
        ),
        ("--capacity 5000", "should be a filter for 5,000 items"),
        ("", "it held 2 items, and now holds 1"),
    ] {
        let mut add = adding(&mut rig, options);
        rig.client.run("DEL k");
        rig.client.run("BF.ADD k stranger");
        // In a lull, the filter is looked at before anything more goes in.
        sleep(Duration::from_millis(300));
        add.feed("later\n");
        add.finish().fails_with(cause);
        assert_eq!(rig.client.int("BF.CARD k"), 1);
    }
}

#[test]
fn check_stops_rather_than_answer_no() {
    let mut rig = Rig::start();
    let gone = LOSSES.map(|steps| (steps, "PING", "is gone"));
    let others = [
        (
            LOSSES[0],
            "BF.ADD k stranger",
            "should be a filter for 5,000 items",
        ),
        (
            LOSSES[0],
            "BF.RESERVE k 0.01 5000",
            "it held 1 item, and now holds 0",
        ),
        (LOSSES[0], "SET k text", "holds a value of type string"),
    ];
    for (steps, then, cause) in gone.into_iter().chain(others) {
        rig.client.run("DEL k");
        rig.pipe("add k --capacity 5000", "seen\n").ok();
        let mut check = Running::start(&mut rig.command("check k --missing"));
        assert_eq!(check.ask("unseen"), "unseen");
        lose(&mut rig, steps);
        rig.client.run(then);
        check.feed("seen\n");
        assert_eq!(check.finish().fails_with(cause).stdout, b"");
    }
}

#[test]
fn lookup_stops_when_its_table_goes_but_not_when_it_is_imported_again() {
    let mut rig = Rig::start();
    for (steps, options) in LOSSES
        .into_iter()
        .zip(["", "--fields edition", "--column 1"])
    {
        rig.pipe("import k", networks(2, "old")).ok();
        let mut lookup = Running::start(&mut rig.command(&format!("lookup k {options}")));
        assert!(lookup.ask("1.0.0.1").contains("old"));
        rig.pipe("import k", networks(2, "new")).ok();
        assert!(lookup.ask("1.0.0.1").contains("new"));
        lose(&mut rig, steps);
        lookup.feed("1.0.0.1\n");
        assert_eq!(lookup.finish().fails_with("'k' is gone").stdout, b"");
    }
}

#[test]
fn with_allow_missing_a_key_may_come_and_go() {
    let mut rig = Rig::start();
    assert_eq!(rig.run("export k --allow-missing --format cidr").ok(), "");
    let mut lookup =
        Running::start(&mut rig.command("lookup k --allow-missing --column 1 --fields why"));
    let mut check = Running::start(&mut rig.command("check f --allow-missing --missing"));
    for _ in 0..2 {
        assert_eq!([lookup.ask("::1"), check.ask("a")], ["::1,", "a"]);
        rig.client.run("IPRANGE.SET k ::1 FIELDS why spam");
        rig.client.run("BF.ADD f a");
        assert_eq!([lookup.ask("::1"), check.ask("a\nb")], ["::1,spam", "b"]);
        rig.client.run("DEL k f");
    }
    lookup.finish().ok();
    check.finish().ok();
}

#[test]
fn a_restart_that_lost_items_stops_add() {
    let mut rig = Rig::start();
    let mut add = adding(&mut rig, "--capacity 5000");
    rig.client.run("SAVE");
    add.feed("unsaved\n");
    wait_until("it is added", || rig.client.int("BF.CARD k") == 3);
    // Long enough that the command looks at its connection before it writes.
    sleep(Duration::from_millis(1100));
    rig.server.restart();
    add.feed("later\n");
    add.finish().fails_with("it held 3 items, and now holds 2");
}

#[test]
fn every_subcommand_goes_on_after_it_is_stopped_while_it_waits_for_a_reply() {
    let (mut rig, other) = (Rig::start(), Rig::start());
    rig.pipe("import t", "192.0.2.1\n").ok();
    rig.pipe("add f", "192.0.2.1\n").ok();
    rig.client.run("CLIENT PAUSE 1500");
    let copy = format!("copy t --to {}", other.server.url());
    let all = [
        "add f", "check f", "lookup t", "export t", "import u", &copy,
    ];
    let running = all.map(|args| Running::start(&mut rig.command(args)));
    for signal in [libc::SIGSTOP, libc::SIGCONT] {
        sleep(Duration::from_millis(400));
        running.iter().for_each(|command| command.signal(signal));
    }
    for mut command in running {
        command.feed("192.0.2.1\n");
        command.finish().ok();
    }
}
