//! Replicas, AOF replay and reloaded copies stay exactly like the original, as writes go on.

use bloomrange_base::dump::restamp;
use bloomrange_testkit::{Client, Config, Server};
use fastrand::Rng;

use crate::support::dump;

const KEYS: [&str; 6] = ["cms", "cms:sum", "top", "top:slow", "digest", "digest:sum"];

/// RedisBloom's AOF rewrite loses keys outside database 0.
fn client(server: &Server) -> Client {
    let mut client = server.client();
    client.run("SELECT 1");
    client
}

fn create(server: &Server) {
    for line in [
        "CMS.INITBYPROB cms 0.01 0.001",
        "CMS.INITBYDIM cms:sum 200 10",
        "TOPK.RESERVE top 10",
        "TOPK.RESERVE top:slow 10 8 9 0.9999",
        "TDIGEST.CREATE digest",
    ] {
        client(server).run(line);
    }
}

fn write(server: &Server, seed: u64) {
    let (mut client, mut random) = (client(server), Rng::with_seed(seed));
    for _ in 0..10 {
        let items: Vec<_> = (0..77).map(|_| random.u32(..900).pow(2) % 1009).collect();
        let pairs: Vec<_> = items
            .iter()
            .map(|item| (item, random.u32(..5000)))
            .collect();
        let values: Vec<_> = items.iter().map(|_| random.f64() * 1e4).collect();
        client.get_with::<()>("CMS.INCRBY cms", &pairs);
        client.get_with::<()>("TOPK.ADD top", &items);
        client.get_with::<()>("TOPK.INCRBY top:slow", &pairs);
        client.get_with::<()>("TDIGEST.ADD digest", &values);
        client.run("CMS.MERGE cms:sum 2 cms cms:sum WEIGHTS 3 1");
        client.run("TDIGEST.MERGE digest:sum 1 digest COMPRESSION 30");
    }
}

fn state(server: &Server) -> impl PartialEq + use<> {
    let mut client = client(server);
    let quantiles: Vec<f64> = client.get("TDIGEST.QUANTILE digest 0.1 0.5 0.99");
    (
        KEYS.map(|key| dump(&mut client, key)),
        client.digest(),
        quantiles,
    )
}

#[test]
fn a_replica_agrees_whenever_it_joined() {
    let primary = Server::start();
    let early = primary.start_replica(Config::default());
    create(&primary);
    write(&primary, 1);
    let late = primary.start_replica(Config::default());
    for seed in 2..5 {
        write(&primary, seed);
        for replica in [&early, &late] {
            replica.await_sync_with(&primary);
            assert!(state(replica) == state(&primary));
        }
    }
}

#[test]
fn an_aof_agrees_whenever_it_was_rewritten() {
    for preamble in ["yes", "no"] {
        let mut server = (Config::default().line("appendonly yes\nappendfsync always"))
            .line(&format!("aof-use-rdb-preamble {preamble}"))
            .start();
        server.client().run("CMS.INITBYDIM cms 5 5");
        create(&server);
        for seed in 1..3 {
            write(&server, seed);
            let before = state(&server);
            server.restart();
            assert!(state(&server) == before);
            server.client().rewrite_aof();
        }
    }
}

#[test]
fn a_server_that_restarts_agrees_with_one_that_does_not() {
    let (steady, mut restarted) = (Server::start(), Server::start());
    [&steady, &restarted].into_iter().for_each(create);
    for seed in 1..4 {
        write(&steady, seed);
        write(&restarted, seed);
        restarted.save_and_restart();
        assert!(state(&restarted) == state(&steady));
    }
}

/// The files were saved by the first release that had these types. They hold its marks on unmerged
/// nodes and its drawn chances, so an AOF or a primary of that release still gives the same keys.
#[test]
fn the_same_writes_give_what_the_first_release_saved() {
    let server = Server::start();
    let mut client = client(&server);
    for line in include_str!("../fixtures/sketches/commands.txt").lines() {
        client.run(line);
    }
    for (key, payload) in [
        (
            "top-k",
            &include_bytes!("../fixtures/sketches/top-k.dump")[..],
        ),
        (
            "t-digest",
            include_bytes!("../fixtures/sketches/t-digest.dump"),
        ),
    ] {
        let payload = restamp(payload.into()).unwrap();
        client.get_with::<()>("RESTORE copy 0", (payload, "REPLACE"));
        assert!(dump(&mut client, "copy") == dump(&mut client, key), "{key}");
    }
}
