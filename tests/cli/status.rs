//! `status`.

use crate::inputs::{items, networks};
use crate::rig::Rig;

fn with_keys() -> Rig {
    let mut rig = Rig::start();
    rig.pipe("add grown --capacity 100 --error-rate 1e-9", items(0..1000))
        .ok();
    rig.pipe(
        "add spread --capacity 10000 --error-rate 1e-9 --shards 4 --ttl 3d",
        items(0..2000),
    )
    .ok();
    rig.pipe("import table", networks(3, "new")).ok();
    rig.client.run("HSET settings shards 3");
    rig
}

#[test]
fn each_key_of_the_module_has_a_line() {
    let mut rig = with_keys();
    let outcome = rig.run("status");
    // Memory and the estimated rate are left out.
    let stable = |line: &str| {
        let mut cells: Vec<_> = line
            .split("  ")
            .map(str::trim)
            .filter(|it| !it.is_empty())
            .collect();
        cells.drain(4..6);
        cells.join("|")
    };
    assert_eq!(
        outcome.ok().lines().map(stable).collect::<Vec<_>>(),
        [
            "KEY|TYPE|ITEMS|CAPACITY|ASKED|TTL|NOTE",
            "grown|blocked_filter|1,000|100|1e-9|-|outgrown",
            "spread|sharded_filter|2,000|10,800|1e-9|3d|4 shards",
            "table|ip_table|3|-|-|-",
        ]
    );
    rig.client.run("DEL spread:1 spread:2");
    rig.client.run("BF.ADD spread:2 stranger");
    rig.run("status spr*")
        .fails_with("'spread' has lost 2 shards");
    rig.run("status --format prometheus")
        .says("bloomrange_key_lost_shards{key=\"spread\",type=\"sharded_filter\"} 2\n");
}

#[test]
fn metrics_are_the_servers_figures_under_escaped_labels() {
    let mut rig = with_keys();
    rig.client.get_with::<()>("BF.ADD", &["a\"b\\\n", "x"]);
    let bytes = rig.client.int("MEMORY USAGE table");
    rig.run("status --format prometheus")
        .says("# TYPE bloomrange_key_items gauge\n")
        .says("bloomrange_key_items{key=\"a\\\"b\\\\\\\\n\",type=\"blocked_filter\"} 1\n")
        .says(
            "bloomrange_key_asked_error_rate{key=\"grown\",type=\"blocked_filter\"} 0.000000001\n",
        )
        .says(&format!(
            "bloomrange_key_memory_bytes{{key=\"table\",type=\"ip_table\"}} {bytes}\n"
        ));
}

#[test]
fn a_cuckoo_filter_shows_its_capacity_and_that_it_is_reached() {
    let mut rig = Rig::start();
    rig.client.run("CF.RESERVE s 4 EXPANSION 0");
    rig.client.run("CF.INSERT s ITEMS a b c d");
    rig.run("status").says("at capacity");
    rig.run("status --format prometheus")
        .says("capacity{key=\"s\",type=\"cuckoo_filter\"} 4\n");
}
