//! Windows under the server's own clock.

use bloomrange_testkit::{Config, Server, wait_until};

use crate::support::*;

const HOUR: u64 = 3_600_000;

#[test]
fn ordinary_commands_work_on_a_window_and_it_forgets_without_a_write() {
    let server = Server::start();
    let mut client = server.client();
    client.run("BF.RESERVE bans 0.001 1000 WINDOW 1 SLICES 4");
    let before_add = now();
    let answers: Vec<bool> = client.get("BF.MADD bans a a");
    assert_eq!(answers, [true, false]);
    server.pause_writes();
    let digest = client.digest();
    wait_until("the item is forgotten", || {
        client.int("BF.EXISTS bans a") == 0
    });
    assert!(now() >= before_add + 1000);
    assert_eq!((client.int("BF.CARD bans"), client.digest()), (0, digest));
    client.run("CLIENT UNPAUSE");
    assert_eq!(client.int("BF.ADD bans a"), 1);
}

#[test]
fn at_back_fills_and_an_add_renews() {
    let server = Server::start();
    let mut client = server.client();
    let mut insert = |at: u64, items: &str| -> Vec<Option<bool>> {
        client.get(&format!(
            "BF.INSERT bans WINDOW 28800 AT {at} ITEMS {items}"
        ))
    };
    assert_eq!(insert(now() - 8 * HOUR - 1, "old older"), [None, None]);
    assert_eq!(insert(now() - 7 * HOUR, "a"), [Some(true)]);
    assert_eq!(insert(now() + HOUR / 2, "a b"), [Some(false), Some(true)]);
    assert_eq!(
        client.get::<Vec<bool>>("BF.MEXISTS bans old a b"),
        [false, true, true]
    );
    assert_eq!(client.int("BF.CARD bans"), 3);
    assert_eq!(
        client.get::<Option<Vec<u8>>>("BF.BULKADD bans AT 0 LINES c"),
        None
    );
    assert!(
        client
            .error(&format!("BF.INSERT bans AT {} ITEMS c", now() + 2 * HOUR))
            .contains("slice ahead")
    );
    assert_eq!(
        ["Window", "Slices"].map(|name| field::<u64>(&mut client, "bans", name)),
        [28_800, 8]
    );
}

#[test]
fn a_turning_window_is_the_same_on_a_replica_and_after_every_kind_of_restart() {
    let config = Config::default()
        .line("appendonly yes")
        .line("appendfsync always");
    let mut primary = config.line("aof-use-rdb-preamble no").start();
    let replica = primary.start_replica(Config::with_module_args(
        "bf-layout classic bf-initial-size 3",
    ));
    let mut client = primary.client();
    let (end, mut next) = (now() + 1_500, 0);
    while now() < end {
        client.get_with::<()>(
            "BF.INSERT window WINDOW 1 SLICES 10 ITEMS",
            items(next..next + 50),
        );
        client.get_with::<()>(
            "BF.BULKADD window LINES",
            items(next / 2..next / 2 + 50).join("\n"),
        );
        client.run(&format!(
            "BF.INSERT window AT {} ITEMS late{next}",
            now() - 700
        ));
        client.run(&format!("BF.ADD window item:{}", next / 3));
        next += 50;
    }
    primary.pause_writes();
    replica.await_sync_with(&primary);
    let digest = client.digest();
    assert_eq!(replica.client().digest(), digest);

    primary.restart_without_upkeep();
    assert_eq!(primary.client().digest(), digest);
    primary.client().rewrite_aof();
    primary.restart_without_upkeep();
    primary.client().run("DEBUG RELOAD");
    assert_eq!(primary.client().digest(), digest);
}
