use std::collections::BTreeSet;

use bloomrange_testkit::{Client, Cluster, Config, Server, wait_until};
use redis::cluster::{ClusterClient, ClusterConnection};

use crate::load::Load;
use crate::script;
use crate::support::*;

/// Of three primaries, each has at least one of these.
const REGIONS: &[&str] = &["b", "c", "a", "north", "south"];

fn connect(nodes: &[&Server]) -> ClusterConnection {
    ClusterClient::builder(nodes.iter().map(|node| node.url()))
        .retries(2000)
        .min_retry_wait(5)
        .max_retry_wait(50)
        .build()
        .and_then(|client| client.get_connection())
        .unwrap()
}

fn id(node: &Server) -> String {
    node.client().get("CLUSTER MYID")
}

fn slot(node: &Server, region: &str) -> i64 {
    node.client().int(&format!("CLUSTER KEYSLOT {region}"))
}

fn serves(node: &Server, region: &str) -> bool {
    node.client().try_with::<()>("EXISTS", region).is_ok()
}

fn migrate(from: &mut Client, to: &Server, key: &str) -> redis::RedisResult<()> {
    from.try_with("MIGRATE 127.0.0.1", (to.port(), key, 0, 100_000))
}

fn begin_move(from: &Server, to: &Server, slot: i64) {
    to.client()
        .run(&format!("CLUSTER SETSLOT {slot} IMPORTING {}", id(from)));
    from.client()
        .run(&format!("CLUSTER SETSLOT {slot} MIGRATING {}", id(to)));
}

/// As `redis-cli --cluster reshard` does it, a key at a time.
fn finish_move(from: &Server, to: &Server, slot: i64) {
    let mut client = from.client();
    while let [key] = &client.get::<Vec<String>>(&format!("CLUSTER GETKEYSINSLOT {slot} 1"))[..] {
        migrate(&mut client, to, key).unwrap();
    }
    for node in [to, from] {
        node.client()
            .run(&format!("CLUSTER SETSLOT {slot} NODE {}", id(to)));
    }
}

fn value_digests(node: &Server, keys: &[String]) -> Vec<String> {
    node.client().get_with("DEBUG DIGEST-VALUE", keys)
}

/// Primaries deny their votes to a replica whose view of the cluster differs from theirs.
fn await_agreement(cluster: &Cluster) {
    let view = |node: &Server| {
        let nodes: String = node.client().get("CLUSTER NODES");
        let describe = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
            [id, _, _, "-", _, _, epoch, _, ref slots @ ..] => format!("{id} {epoch} {slots:?}"),
            [id, _, _, primary, ..] => format!("{id} {primary}"),
            _ => panic!("{line}"),
        };
        nodes.lines().map(describe).collect::<BTreeSet<_>>()
    };
    wait_until("the nodes agree", || {
        cluster.nodes().map(view).collect::<BTreeSet<_>>().len() == 1
    });
}

fn await_promotion(replica: &Server) {
    wait_until("the replica takes over", || {
        replica.client().info("role") == "master"
    });
}

#[test]
fn resharding_and_failovers_under_load_lose_no_acknowledged_write() {
    let config = Config::with_module_args(SETTINGS);
    let heirs = Config::with_module_args("bf-layout classic bf-initial-size 7 bf-error-rate 0.1");
    let mut cluster = Cluster::start(&config, 3).with_replicas(&heirs);
    let (primaries, replicas) = (&cluster.primaries, &cluster.replicas);
    script::run(&primaries[0], "{b}", Way::InMulti);
    let keys: Vec<String> = primaries[0].client().get("KEYS *");
    let digests = value_digests(&primaries[0], &keys);
    let load = Load::start(connect(&[&primaries[0], &primaries[1]]), REGIONS);

    for (region, from, to) in [("b", 0, 1), ("a", 2, 0)] {
        let (from, to) = (&primaries[from], &primaries[to]);
        begin_move(from, to, slot(from, region));
        load.await_a_day();
        finish_move(from, to, slot(from, region));
    }
    assert_eq!(value_digests(&primaries[1], &keys), digests);

    await_agreement(&cluster);
    replicas[1].client().run("CLUSTER FAILOVER");
    await_promotion(&replicas[1]);
    load.await_a_day();
    let ledger = load.stop();
    for (replica, primary) in [
        (&replicas[0], &primaries[0]),
        (&primaries[1], &replicas[1]),
        (&replicas[2], &primaries[2]),
    ] {
        replica.assert_in_step_with(primary);
    }
    script::assert_took_effect(&mut replicas[1].client(), "{b}");

    cluster.primaries[0].kill();
    let survivors = [
        &cluster.replicas[0],
        &cluster.replicas[1],
        &cluster.primaries[2],
    ];
    survivors[0].client().run("CLUSTER FAILOVER TAKEOVER");
    await_promotion(survivors[0]);
    ledger.assert_kept(&mut connect(&survivors));
}

#[test]
fn the_cluster_finds_the_keys_of_every_command() {
    let cluster = Cluster::start(&Config::with_module_args(SETTINGS), 2);
    let (owner, other) = (&cluster.primaries[0], &cluster.primaries[1]);
    script::run(owner, "{b}", Way::OneByOne);
    run_all(&mut owner.client(), &script::reads("{b}"));
    let moved = format!("MOVED {} 127.0.0.1:{}", slot(owner, "b"), owner.port());
    for command in [
        script::writes(&mut owner.client(), "{b}"),
        script::reads("{b}"),
    ]
    .concat()
    {
        assert_eq!(other.client().error_with("", command), moved);
    }
    for line in [
        "BF.EXISTSIN item {b}bloom:grown {c}",
        "BF.MERGE {c} {b}bloom:half",
    ] {
        assert!(owner.client().error(line).starts_with("CROSSSLOT"));
    }

    // With its keys on two nodes, a lookup must wait: a nil would be a false "not seen".
    begin_move(owner, other, slot(owner, "b"));
    migrate(&mut owner.client(), other, "{b}bloom:grown").unwrap();
    let refusal = owner
        .client()
        .error("BF.EXISTSIN item:1 {b}bloom:grown {b}bloom:bulk");
    assert!(
        refusal.starts_with("TRYAGAIN") || refusal.starts_with("ASK"),
        "{refusal}"
    );
}

#[test]
fn a_key_too_large_for_migrate_stays_whole_and_moves_once_the_limit_is_raised() {
    let config = Config::default()
        .line("proto-max-bulk-len 1mb")
        .line("rdbcompression no");
    let (from, to) = (config.start(), config.start());
    let mut client = from.client();
    client.get_with::<()>("BF.INSERT large CAPACITY 2000000 ITEMS", items(0..100));
    migrate(&mut client, &to, "large").unwrap_err();
    assert_holds(&mut client, "large", 0..100);

    to.client().run("CONFIG SET proto-max-bulk-len 8mb");
    // The first try may meet the connection that the refusal closed.
    (migrate(&mut client, &to, "large").or_else(|_| migrate(&mut client, &to, "large"))).unwrap();
    assert_holds(&mut to.client(), "large", 0..100);
}

#[test]
#[ignore = "needs Redis 8.4 or Valkey 9"]
fn from_redis_8_an_atomic_slot_migration_carries_every_type_past_the_targets_limits() {
    let cluster = Cluster::start(&Config::with_module_args(SETTINGS), 2);
    let (from, to) = (&cluster.primaries[0], &cluster.primaries[1]);
    let prefix = if Server::is_valkey() {
        "bloomrange."
    } else {
        ""
    };
    for pair in OTHER_SETTINGS.split(' ').collect::<Vec<_>>().chunks(2) {
        to.client()
            .run(&format!("CONFIG SET {prefix}{}", pair.join(" ")));
    }
    script::run(from, "{b}", Way::OneByOne);
    let mut client = from.client();
    client.run(&format!(
        "CONFIG SET {prefix}bf-max-bytes 1gb rdb-key-save-delay 5000"
    ));
    client.run("BF.INSERT {b}large CAPACITY 20000000 ITEMS item:0");
    let keys: Vec<String> = client.get("KEYS *");
    let digests = value_digests(from, &keys);

    let (load, slot) = (Load::start(from.client().0, &["b"]), slot(from, "b"));
    match Server::is_valkey() {
        true => client.run(&format!(
            "CLUSTER MIGRATESLOTS SLOTSRANGE {slot} {slot} NODE {}",
            id(to)
        )),
        false => to
            .client()
            .run(&format!("CLUSTER MIGRATION IMPORT {slot} {slot}")),
    }
    let (ledger, error) = load.await_failure();
    assert_eq!(error.code(), Some("MOVED"), "{error}");
    wait_until("the target serves the slot", || serves(to, "b"));
    assert_eq!(value_digests(to, &keys), digests);
    ledger.assert_kept(&mut to.client().0);
    to.assert_no_replay_failed();
}
