use bloomrange_testkit::{Client, Config, Server, wait_until};

use crate::load::Load;
use crate::script;
use crate::support::*;

fn other_settings() -> Config {
    Config::with_module_args(OTHER_SETTINGS)
}

#[test]
fn a_replica_past_its_own_maxmemory_still_follows() {
    let primary = Server::start();
    let replica = primary.start_replica(other_settings().line("maxmemory 1mb"));
    primary.client().run("BF.RESERVE large 0.001 3000000");
    primary
        .client()
        .run("BF.INSERT window CAPACITY 3000000 WINDOW 60 ITEMS a");
    replica.assert_in_step_with(&primary);
}

#[test]
fn a_full_sync_during_writes_loses_nothing_however_it_is_sent_and_loaded() {
    for (diskless_sync, diskless_load) in [("no", "disabled"), ("yes", "swapdb")] {
        let primary = Config::with_module_args(SETTINGS)
            .line(&format!("repl-diskless-sync {diskless_sync}"))
            .line("rdb-key-save-delay 1000")
            .start();
        script::run(&primary, "", Way::OneByOne);
        let load = Load::start(primary.client().0, &["north"]);
        let config = other_settings().line(&format!("repl-diskless-load {diskless_load}"));
        let replica = primary.start_replica(config);
        load.await_a_day();
        let ledger = load.stop();
        replica.assert_in_step_with(&primary);
        ledger.assert_kept(&mut replica.client().0);
        let was_diskless = replica.log().contains("to parser");
        assert_eq!(was_diskless, diskless_load == "swapdb", "{}", replica.log());
    }
}

#[test]
fn a_sync_that_breaks_inside_a_value_leaves_the_replica_running() {
    let primary = Config::default()
        .line("repl-diskless-sync yes")
        .line("rdbcompression no")
        .start();
    let replica = other_settings()
        .line("repl-diskless-load swapdb")
        .line("key-load-delay 50000")
        .start();
    let mut client = primary.client();
    for key in 0..12 {
        client.run(&format!("BF.INSERT {key} CAPACITY 4000000 ITEMS item:0"));
    }
    replica
        .client()
        .run(&format!("REPLICAOF 127.0.0.1 {}", primary.port()));
    wait_until("the replica loads", || {
        replica.log().contains("Loading RDB produced by")
    });
    client.run("CLIENT KILL TYPE replica");
    wait_until("the load fails", || {
        replica.log().contains("Failed trying to load")
    });
    wait_until("the replica takes the setting", || {
        replica
            .client()
            .try_with::<()>("CONFIG SET key-load-delay", 0)
            .is_ok()
    });
    replica.assert_in_step_with(&primary);
    wait_until("the half-loaded values are freed", || {
        replica
            .client()
            .info_number("bloomrange_blocked_filter_keys")
            == 12
    });
}

/// Keys of several chunks each, with their families.
fn chunked_keys(client: &mut Client) -> [(&'static str, &'static str); 4] {
    client.run("BF.RESERVE blocked 0.001 5000000");
    client.run("BF.RESERVE classic 0.01 50 CLASSIC");
    client.run("BF.RESERVE window 0.001 3000000 WINDOW 3600 SLICES 1");
    for key in ["blocked", "classic", "window"] {
        client.get_with::<()>(&format!("BF.MADD {key}"), items(0..1000));
    }
    fill_table(client, "table", 30_000);
    [
        ("BF", "blocked"),
        ("BF", "classic"),
        ("BF", "window"),
        ("IPRANGE", "table"),
    ]
}

#[test]
fn a_load_in_chunks_outlives_a_full_sync_an_aof_rewrite_and_a_failover() {
    let primary = Server::start();
    let mut client = primary.client();
    let (keys, mut last_chunks) = (chunked_keys(&mut client), Vec::new());
    let mut digests: Vec<Vec<String>> = Vec::new();
    for (family, key) in keys {
        let mut chunks = loads(&mut client, family, key, key);
        digests.push(client.get(&format!("DEBUG DIGEST-VALUE {key}")));
        client.run(&format!("DEL {key}"));
        last_chunks.extend(chunks.pop());
        assert!(chunks.len() > usize::from(family == "BF"));
        run_all(&mut client, &chunks);
    }
    let follower = primary.start_replica(other_settings());
    let mut heir = other_settings()
        .line("appendonly yes")
        .line("aof-use-rdb-preamble no")
        .start();
    heir.client()
        .run(&format!("REPLICAOF 127.0.0.1 {}", primary.port()));
    heir.assert_in_step_with(&primary);
    heir.client().run("REPLICAOF NO ONE");
    heir.client().rewrite_aof();
    heir.restart();

    run_all(&mut client, &last_chunks);
    follower.await_sync_with(&primary);
    run_all(&mut heir.client(), &last_chunks);
    for server in [&primary, &follower, &heir] {
        for ((_, key), digest) in keys.iter().zip(&digests) {
            let found: Vec<String> = server.client().get(&format!("DEBUG DIGEST-VALUE {key}"));
            assert_eq!(&found, digest, "{key}");
        }
    }
}

#[test]
fn a_replica_that_lags_past_keys_and_slices_expiring_ends_equal() {
    let primary = Server::start();
    let replica = primary.start_replica(other_settings());
    let mut client = primary.client();
    // Everything below reaches the replica only after its times have passed.
    replica.wire().send(b"DEBUG SLEEP 1.5\r\n");
    for line in [
        "BF.INSERT window WINDOW 1 SLICES 20 ITEMS a",
        "BF.INSERT source CAPACITY 1000 ITEMS a",
        "BF.ADD cleared a",
        "IPRANGE.SET table 10.0.0.1 PX 900",
        "IPRANGE.SET table 10.0.0.1 GT EX 3600",
        "IPRANGE.SET table 10.0.0.2 PX 900",
    ] {
        client.run(line);
    }
    let mut multi = redis::pipe();
    for line in [
        "PEXPIRE source 900",
        "BF.MERGE merged source",
        "PEXPIRE cleared 900",
        "BF.CLEAR cleared",
        "BF.ADD cleared b",
        "PERSIST cleared",
        "PERSIST source",
    ] {
        multi.add_command(redis::Cmd::new()).arg(plain(line));
    }
    multi.atomic().exec(&mut client.0).unwrap();
    replica.assert_in_step_with(&primary);
    assert_eq!(
        replica
            .client()
            .get::<[bool; 3]>("BF.EXISTSIN a merged source cleared"),
        [true, true, false]
    );
}
