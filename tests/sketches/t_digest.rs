//! `TDIGEST.*` where RedisBloom has faults, and at its limits.

use bloomrange_testkit::{Client, Config, Server};

use crate::support::Field::{Double, Unsigned};
use crate::support::*;

fn create(client: &mut Client, key: &str, compression: u32, values: impl IntoIterator<Item = f64>) {
    client.run(&format!("TDIGEST.CREATE {key} COMPRESSION {compression}"));
    client.get_with::<()>(&format!("TDIGEST.ADD {key}"), Vec::from_iter(values));
}

#[test]
fn a_lone_value_is_answered_from_and_survives_a_reload() {
    for layout in ["blocked", "classic"] {
        let mut server = Config::with_module_args(&format!("bf-layout {layout}")).start();
        create(&mut server.client(), "k", 100, [123.0]);
        for _ in 0..2 {
            let mut client = server.client();
            assert_eq!(
                client.get::<[f64; 3]>("TDIGEST.QUANTILE k 0 0.5 1"),
                [123.0; 3]
            );
            assert_eq!(
                client.get::<[f64; 3]>("TDIGEST.CDF k 1 123 200"),
                [0.0, 0.5, 1.0]
            );
            assert_eq!(client.get::<f64>("TDIGEST.TRIMMED_MEAN k 0.1 0.9"), 123.0);
            assert_eq!(client.get::<[i64; 1]>("TDIGEST.RANK k 123"), [0]);
            assert_eq!(client.get::<[i64; 1]>("TDIGEST.REVRANK k 123"), [0]);
            server.save_and_restart();
        }
        server.client().run("TDIGEST.ADD k 200");
        let mean: f64 = server.client().get("TDIGEST.TRIMMED_MEAN k 0 1");
        assert_eq!(mean, 161.5);
    }
}

#[test]
fn reads_saves_and_merges_from_a_digest_change_nothing() {
    let server = Server::start();
    let mut client = server.client();
    let mut random = fastrand::Rng::with_seed(1);
    client.run("TDIGEST.CREATE read");
    client.run("TDIGEST.CREATE unread");
    for _ in 0..20 {
        let values: Vec<_> = (0..100).map(|_| random.f64() * 1e4).collect();
        client.get_with::<()>("TDIGEST.ADD read", &values);
        client.get_with::<()>("TDIGEST.ADD unread", &values);
        for line in [
            "TDIGEST.QUANTILE read 0.5",
            "DUMP read",
            "TDIGEST.MERGE sum 1 read",
        ] {
            client.run(line);
        }
    }
    assert_eq!(dump(&mut client, "read"), dump(&mut client, "unread"));
    let [read, unread] = ["read", "unread"].map(|key| {
        let mut wire = server.wire();
        (
            wire.call(&["TDIGEST.QUANTILE", key, "0.5"]),
            wire.call(&["TDIGEST.INFO", key]),
        )
    });
    assert_eq!(read, unread);
}

#[test]
fn ties_at_the_ends_and_huge_values_give_numbers() {
    let server = Server::start();
    let mut client = server.client();
    create(
        &mut client,
        "ties",
        10,
        (0..200).map(|at| f64::from(at % 10)),
    );
    assert_eq!(
        client.get::<[f64; 2]>("TDIGEST.BYRANK ties 1 199"),
        [0.0, 9.0]
    );
    create(&mut client, "huge", 10, [1e308, -1e308].repeat(50));
    let [median]: [f64; 1] = client.get("TDIGEST.QUANTILE huge 0.5");
    assert!(median.abs() <= 1e308);
    assert!(client.get::<f64>("TDIGEST.TRIMMED_MEAN huge 0 1").abs() < 1e300);
}

#[test]
fn many_equal_values_are_answered_from() {
    let server = Server::start();
    create(&mut server.client(), "k", 100_000, [5.0].repeat(600_000));
    assert_eq!(
        server.client().get::<[f64; 1]>("TDIGEST.QUANTILE k 0.5"),
        [5.0]
    );
    let refusal = server
        .client()
        .error("TDIGEST.CREATE more COMPRESSION 100001");
    assert!(refusal.contains("at most 100000"), "{refusal}");
}

#[test]
fn a_merge_keeps_the_targets_ttl_and_declares_its_sources() {
    let server = Server::start();
    let mut client = server.client();
    create(&mut client, "mine", 100, [1.0]);
    create(&mut client, "secret", 100, [2.0]);
    client.run("EXPIRE mine 1000");
    for (option, observations) in [("", 3), ("OVERRIDE", 4)] {
        client.run(&format!("TDIGEST.MERGE mine 2 secret mine {option}"));
        assert!(client.int("TTL mine") > 0);
        assert_eq!(
            field(&mut client, "TDIGEST.INFO mine", "Observations"),
            observations
        );
    }
    assert_sources_are_guarded(&mut client, "TDIGEST.MERGE");
}

#[test]
fn a_payload_with_a_wrong_capacity_is_refused() {
    let server = Server::start();
    let mut client = server.client();
    client.run("TDIGEST.CREATE k");
    for capacity in [10_000_000, 16] {
        let fields: Vec<_> = ([1.0, f64::MAX, f64::MIN].map(Double).into_iter())
            .chain([capacity, 0, 0, 0].map(Unsigned))
            .chain([0.0, 0.0].map(Double))
            .collect();
        let payload = forged(&mut client, "k", &fields);
        let restored = client.try_with::<()>("RESTORE copy 0", payload);
        assert_eq!(restored.is_ok(), capacity == 16);
    }
    client.get_with::<()>("TDIGEST.ADD copy", Vec::from_iter(0..100));
}
