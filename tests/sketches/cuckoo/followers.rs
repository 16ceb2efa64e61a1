//! Replicas, the AOF and reloaded copies make the same moves as the primary.

use bloomrange_testkit::{Config, Server};

use super::support::*;

const OTHER_SETTINGS: &str = "bf-error-rate 0.2 bf-max-bytes 1 cf-initial-size 5000 \
    cf-bucket-size 255 cf-max-iterations 1 cf-expansion-factor 0 cf-max-expansions 1";

#[test]
fn a_replica_with_other_settings_has_the_same_bytes() {
    for (config, other_layout) in [(Config::default(), "classic"), (classic(), "blocked")] {
        let primary = config.start();
        let settings = format!("{OTHER_SETTINGS} bf-layout {other_layout}");
        let replica = primary.start_replica(Config::with_module_args(&settings));
        let client = &mut primary.client();
        churn(client);
        let chunks = client.dump_chunks("CF", "default");
        client.load_chunks("CF", "loaded", &chunks);
        replica.await_sync_with(&primary);
        let copy = &mut replica.client();
        assert_eq!(copy.digest(), client.digest());
        assert_holds(copy, "loaded", KEPT);
        assert!(copy.error("CF.COMPACT default").contains("read only"));
    }
}

#[test]
fn the_aof_replays_to_the_same_bytes_before_and_after_a_rewrite() {
    for config in [Config::default(), classic()] {
        let config = config.line("appendonly yes").line("appendfsync always");
        let mut server = config.line("aof-use-rdb-preamble no").start();
        churn(&mut server.client());
        server.client().run("CF.RESERVE empty 100");
        server.assert_aof_replays();
    }
}

#[test]
fn a_copy_made_in_the_middle_of_shrinking_goes_on_as_its_source_does() {
    let server = Server::start();
    let client = &mut server.client();
    add(client, "source", 0..60_000);
    delete(client, "source", 0..36_500);
    assert_eq!(info::<u64>(client, "source", "Number of filters"), 6);
    client.run("COPY source copied");
    let payload: Vec<u8> = client.get("DUMP source");
    client.get_with::<()>("RESTORE restored 0", payload);
    let [source, copied, restored] = ["source", "copied", "restored"].map(|key| {
        delete(client, key, 36_500..38_000);
        assert_eq!(info::<u64>(client, key, "Number of filters"), 5);
        add(client, key, 60_000..80_000);
        client.get::<Vec<u8>>(&format!("DUMP {key}"))
    });
    assert!(source == copied && source == restored);
}
