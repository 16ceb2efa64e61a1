//! Commands that are running when a primary changes.

use std::thread::{self, sleep};
use std::time::Duration;

use bloomrange_testkit::{Cluster, Config, Sentinel, Server, wait_until};

use crate::inputs::{items, networks};
use crate::rig::{Outcome, bloomrange};
use crate::running::Running;
use crate::sharding::run;

#[test]
fn shards_lose_nothing_when_a_primary_dies_with_writes_that_its_replica_lacks() {
    let config = Config::default().line("cluster-node-timeout 1000");
    let mut cluster = Cluster::start(&config, 3).with_replicas(&config);
    let mut dying = cluster.primaries[0].client();
    let url = cluster.primaries[0].url();
    let options = "--shards 12 --capacity 100000 --error-rate 1e-12";
    run(
        &cluster.primaries[0],
        &format!("add seen {options}"),
        &items(0..20_000),
    )
    .ok();
    let shard = dying.get::<Vec<String>>("KEYS seen:*").remove(0);
    let mut check = Running::start(&mut bloomrange(&url, "check seen --missing"));
    let mut add = Running::start(&mut bloomrange(&url, "add seen"));
    assert_eq!(check.ask("unseen"), "unseen");
    add.feed(&items(20_000..40_000));
    sleep(Duration::from_millis(500));

    // The replica cannot link again, so it misses all that follows.
    dying.run("ACL SETUSER default -psync -sync");
    dying.run("CLIENT KILL TYPE replica");
    let (card, writes) = (format!("BF.CARD {shard}"), items(40_000..60_000));
    let before = dying.int(&card);
    add.feed(&writes);
    wait_until("the primary takes some", || dying.int(&card) > before);
    cluster.primaries[0].kill();

    add.feed(&items(60_000..80_000));
    add.finish().says("Added 60,000 items");
    check.feed(&items(0..80_001));
    assert_eq!(check.finish().ok(), "item:80000\n");
    run(&cluster.primaries[1], "status", "").says("80,000");
}

/// A primary, its replica, and a Sentinel that watches them.
fn watched() -> (Server, Server, Sentinel) {
    let primary = Server::start();
    let replica = primary.start_replica(Config::default());
    let sentinel = Sentinel::start(&primary, 1);
    (primary, replica, sentinel)
}

/// The first Sentinel in it is down.
fn url_of(sentinel: &Sentinel) -> String {
    let mut stopped = Config::bare().start();
    stopped.kill();
    let [down, up] = [stopped.port(), sentinel.0.port()];
    format!(
        "redis+sentinel://127.0.0.1:{down},127.0.0.1:{up}/{}/2",
        Sentinel::NAME
    )
}

#[test]
fn writes_to_a_primary_that_does_not_know_it_was_replaced_are_made_again() {
    let (_primary, replica, sentinel) = watched();
    let url = url_of(&sentinel);
    let mut add = Running::start(&mut bloomrange(
        &url,
        "add seen --error-rate 1e-12 --print-new",
    ));
    let mut merge = Running::start(&mut bloomrange(&url, "import merged --merge"));
    let mut import = Running::start(&mut bloomrange(&url, "import whole"));
    assert_eq!(add.ask("before"), "before");
    assert_eq!(sentinel.fail_over(), replica.port());

    assert_eq!(add.ask("during"), "during");
    add.feed("before\nduring\nafter\n");
    merge.feed(&networks(3000, "new"));
    import.feed(&networks(3000, "new"));
    let outcomes = thread::scope(|scope| {
        let ending = [add, merge, import].map(|command| scope.spawn(|| command.finish()));
        ending.map(|command| command.join().unwrap().ok().to_owned())
    });
    assert_eq!(outcomes[0], "after\n");
    let mut client = replica.client();
    client.run("SELECT 2");
    assert_eq!(
        client.get::<Vec<u8>>("BF.MEXISTS seen before during after"),
        [1; 3]
    );
    assert_eq!(
        ["merged", "whole"].map(|key| client.int(&format!("IPRANGE.CARD {key}"))),
        [3000; 2]
    );
}

#[test]
fn running_and_new_commands_wait_for_the_sentinel_when_the_primary_dies() {
    let (mut primary, _replica, sentinel) = watched();
    let url = url_of(&sentinel);
    let run = |url: &str, args, input: &str| Outcome::of(&mut bloomrange(url, args), input);
    run(&url, "import t", &networks(2, "old")).ok();
    run(&url, "add seen", "a\n").ok();
    let mut lookup = Running::start(&mut bloomrange(&url, "lookup t"));
    let mut check = Running::start(&mut bloomrange(&url, "check seen"));
    assert!(lookup.ask("1.0.0.1").contains("old") && check.ask("a") == "a");
    primary.kill();
    check.feed("b\n");
    run(&url, "import t", &networks(2, "new")).says("now as many");
    assert!(lookup.ask("1.0.0.1").contains("new") && check.ask("a") == "a");
    lookup.finish().ok();
    check.finish().ok();
    run(&url.replace(Sentinel::NAME, "typo"), "status", "").fails_with("knows no primary 'typo'");
}

#[test]
fn a_sentinel_named_as_a_server_points_to_its_own_kind_of_url() {
    let primary = Server::start();
    let sentinel = Sentinel::start(&primary, 0);
    run(&sentinel.0, "status", "")
        .fails_with("is a Sentinel; reach its primary with redis+sentinel://");
}
