//! A classic filter replicates only in commands that RedisBloom knows.

use std::fs;

use bloomrange_testkit::{Client, Config, Server};

use crate::support::*;

const KEYS: [&str; 6] = ["bulk", "small", "merged", "cleared", "brief", "sparse"];

fn primary() -> Server {
    let config = Config::with_module_args("bf-layout classic");
    config
        .line("appendonly yes")
        .line("appendfsync always")
        .start()
}

/// Every command and option that RedisBloom lacks.
fn write(client: &mut Client) {
    client.run("BF.RESERVE merged 0.01 10000 EX 86400");
    client.get_with::<()>("BF.BULKADD bulk TEXT LINES", items(0..5000).join("\n"));
    client.run("BF.BULKADD small WIDTH 2 aabbaa");
    client.get_with::<()>(
        "BF.INSERT cleared CAPACITY 10000 EX 86400 ITEMS",
        items(0..100),
    );
    client.run("BF.MERGE merged cleared");
    client.run("BF.CLEAR cleared");
    client.run("BF.INSERT brief EX 86400 ITEMS a");
    client.run("BF.INSERT source CAPACITY 5000000 ITEMS a");
    client.run("BF.MERGE sparse source");
}

fn assert_equal(follower: &Server, primary: &Server) {
    for key in KEYS {
        let [ours, theirs] = [primary, follower].map(|server| {
            let mut client = server.client();
            (
                client.dump_chunks("BF", key),
                client.get_with::<i64>("TTL", key) > 0,
            )
        });
        assert!(ours == theirs, "{key}");
    }
    follower.assert_no_replay_failed();
}

#[test]
fn the_aof_has_none_of_our_own_commands_and_a_replica_ends_equal() {
    let primary = primary();
    let replica = primary.start_replica(Config::default());
    write(&mut primary.client());
    replica.assert_in_step_with(&primary);
    assert_equal(&replica, &primary);

    let paths = ["appendonly.aof", "appendonlydir/appendonly.aof.1.incr.aof"];
    let aof = paths
        .iter()
        .find_map(|path| fs::read(primary.dir().join(path)).ok());
    let aof = String::from_utf8_lossy(&aof.unwrap()).into_owned();
    let mut names: Vec<_> = aof.lines().filter(|line| line.starts_with("BF.")).collect();
    names.sort_unstable();
    names.dedup();
    assert_eq!(
        names,
        ["BF.INSERT", "BF.LOADCHUNK", "BF.MADD", "BF.RESERVE"]
    );
    assert!(
        aof.len() < 4 << 20,
        "the zeros of a large filter are left out"
    );
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn a_redisbloom_replica_misses_nothing() {
    let primary = primary();
    let replica = primary.start_replica(Config::redisbloom());
    let mut client = primary.client();
    write(&mut client);
    // RedisBloom's own BF.RESERVE stops at 2^30.
    client.run("BF.INSERT huge CAPACITY 1100000000 ERROR 0.2 ITEMS a");
    replica.await_sync_with(&primary);
    assert_equal(&replica, &primary);
    let debug = |server: &Server| server.client().get::<Vec<String>>("BF.DEBUG huge");
    assert_eq!(debug(&replica), debug(&primary));
}

#[test]
fn without_del_a_merge_and_a_clear_still_reach_a_replica_of_ours() {
    let config = Config::with_module_args("bf-layout classic").line("rename-command DEL \"\"");
    let primary = config.start();
    let replica = primary.start_replica(config);
    write(&mut primary.client());
    replica.assert_in_step_with(&primary);
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn a_copy_reaches_a_redisbloom_replica_and_ours_with_its_database_and_ttl() {
    let primary = primary();
    let replicas =
        [Config::redisbloom(), Config::default()].map(|config| primary.start_replica(config));
    let mut client = primary.client();
    client.run("BF.INSERT filter EX 86400 ITEMS item:0");
    client.run("CMS.INITBYDIM counts 10 2");
    client.run("CMS.INCRBY counts a 7");
    for line in ["COPY filter copy DB 2", "COPY counts filter REPLACE"] {
        assert_eq!(client.int(line), 1);
    }
    for replica in &replicas {
        replica.await_sync_with(&primary);
        let mut client = replica.client();
        assert_eq!(
            (client.get("CMS.QUERY filter a"), client.int("TTL filter")),
            ([7], -1)
        );
        client.run("SELECT 2");
        assert_holds(&mut client, "copy", 0..1);
        assert!(client.int("TTL copy") > 0);
    }
    replicas[1].assert_in_step_with(&primary);
}
