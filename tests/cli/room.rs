//! Servers that would evict keys to make room.

use crate::inputs::networks;
use crate::rig::Rig;

/// A server with a live table `t`, and 2 MB left.
fn nearly_full(policy: &str) -> Rig {
    let mut rig = Rig::start();
    rig.import("", networks(100_000, "old")).ok();
    rig.client.run("EXPIRE t 5000");
    let limit = rig.client.info_number("used_memory") + (2 << 20);
    rig.client
        .run(&format!("CONFIG SET maxmemory-policy {policy}"));
    rig.client.run(&format!("CONFIG SET maxmemory {limit}"));
    rig
}

#[test]
fn what_does_not_fit_is_refused_and_evicts_nothing() {
    let (source, large) = (Rig::start(), networks(180_000, "new"));
    source.pipe("import t", &large).ok();
    source.run("add f --capacity 3000000").ok();
    for policy in ["allkeys-lru", "volatile-ttl"] {
        let mut rig = nearly_full(policy);
        let to = rig.server.url();
        for outcome in [
            rig.pipe("import t", &large),
            rig.pipe("import t --merge", &large),
            source.run(&format!("copy t --replace --to {to}")),
            source.run(&format!("copy f --to {to}")),
            rig.run("add f --capacity 3000000"),
            rig.run("add f --capacity 3000000 --shards 8"),
        ] {
            outcome
                .fails_with("left below maxmemory")
                .fails_with("--allow-eviction");
        }
        assert_eq!(rig.client.info_number("evicted_keys"), 0);
        assert_eq!(rig.client.get::<Vec<String>>("KEYS *"), ["t"]);
        assert_eq!(rig.client.int("IPRANGE.CARD t"), 100_000);
    }
}

#[test]
fn what_fits_is_taken_and_eviction_can_be_allowed() {
    let mut rig = nearly_full("volatile-lru");
    rig.pipe("import small", networks(5000, "new")).ok();
    assert_eq!(rig.client.info_number("evicted_keys"), 0);
    rig.pipe("add f --capacity 2500000 --allow-eviction", "a\n")
        .ok();
    assert_eq!(rig.client.int("EXISTS t"), 0);
}
