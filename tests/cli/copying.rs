//! `copy`.

use bloomrange_testkit::{Cluster, Config};
use redis::Value;

use crate::inputs::{items, networks};
use crate::rig::{Outcome, Rig, bloomrange};
use crate::sharding::run;
use crate::swapping::Gate;

fn copy(from: &Rig, to: &Rig, rest: &str) -> Outcome {
    from.run(&format!("copy --to {} {rest}", to.server.url()))
}

#[test]
fn filters_windows_and_tables_arrive_whole_with_their_ttls() {
    let (mut from, mut to) = (Rig::start(), Rig::start());
    from.pipe("add k:grown", items(0..50_000)).ok();
    from.pipe("add k:large --capacity 20000000", items(0..1000))
        .ok();
    from.pipe("add k:window --window 1d", items(0..1000)).ok();
    from.pipe("import k:table", networks(100_000, "new")).ok();
    from.client.run("EXPIRE k:table 5000");
    from.client.run("SET k:text x");
    from.client.run("BF.ADD other a");
    let outcome = copy(&from, &to, "k:*");
    assert_eq!(
        outcome.says("1 key of other types").ok(),
        "k:grown\nk:large\nk:table\nk:window\n"
    );
    outcome.says("Passed over 'k:text', of type string");
    assert!((4900..=5000).contains(&to.client.int("TTL k:table")));
    assert_eq!(to.client.int("TTL k:large"), -1);
    from.client.run("DEL k:text other");
    assert_eq!(to.client.digest(), from.client.digest());
}

#[test]
fn an_existing_key_is_left_alone_unless_told() {
    let (mut from, mut to) = (Rig::start(), Rig::start());
    for key in ["a", "b", "c"] {
        from.client.run(&format!("BF.ADD {key} new"));
    }
    to.client.run("BF.ADD a old");
    to.client.run("SET b precious");
    copy(&from, &to, "*").fails_with("'a' was not copied: the destination has it; add --replace");
    assert_eq!(to.client.get::<Vec<u8>>("BF.MEXISTS a old new"), [1, 0]);
    assert_eq!(to.client.int("BF.EXISTS c new"), 1);
    copy(&from, &to, "* --replace").fails_with("'b' was not copied: the destination has a string");
    assert_eq!(to.client.get::<Vec<u8>>("BF.MEXISTS a old new"), [0, 1]);
    assert_eq!(to.client.get::<String>("GET b"), "precious");
    copy(&from, &to, "typo*").fails_with("no filter or table matches");
}

#[test]
fn a_filter_that_the_destination_refuses_leaves_nothing_and_the_rest_go_on() {
    let (mut from, mut to) = (
        Rig::start(),
        Rig::with(&Config::with_module_args("bf-max-bytes 1000000")),
    );
    from.client.run("BF.RESERVE large 0.01 5000000");
    from.client.run("BF.ADD small a");
    copy(&from, &to, "*")
        .fails_with("'large' was not copied")
        .fails_with("bf-max-bytes");
    assert_eq!(to.client.get::<Vec<String>>("KEYS *"), ["small"]);
}

#[test]
fn a_filter_beyond_512_mb_is_copied() {
    let (from, mut to) = (Rig::start(), Rig::start());
    from.pipe("add f --capacity 450000000", items(0..100_000))
        .ok();
    copy(&from, &to, "f").ok();
    assert!(to.client.int("MEMORY USAGE f") > 512 << 20);
    assert_eq!(to.pipe("check f --missing", items(0..100_000)).ok(), "");
}

/// Makes a key of each of RedisBloom's types on `source`, and copies them all to our module.
fn assert_every_type_is_copied(source: &Config) {
    let (mut from, mut to) = (Rig::with(source), Rig::start());
    let items = items(0..5000);
    let items: Vec<_> = items.lines().collect();
    from.client.get_with::<()>("BF.MADD bloom", &items);
    from.client
        .get_with::<()>("CF.INSERT cuckoo CAPACITY 9000 ITEMS", &items);
    for line in [
        "CF.RESERVE empty 1000",
        "CMS.INITBYDIM counts 2000 5",
        "CMS.INCRBY counts a 7 b 2",
        "TOPK.RESERVE top 2",
        "TOPK.ADD top a a b",
        "TDIGEST.CREATE times",
        "TDIGEST.ADD times 1 2 3 4",
        "EXPIRE times 5000",
    ] {
        from.client.run(line);
    }
    assert_eq!(
        copy(&from, &to, "*").ok(),
        "bloom\ncounts\ncuckoo\nempty\ntimes\ntop\n"
    );
    for question in [
        "TYPE bloom",
        "BF.DEBUG bloom",
        "TYPE cuckoo",
        "CF.MEXISTS cuckoo item:0 item:4999",
        "TYPE empty",
        "CMS.QUERY counts a b",
        "TOPK.LIST top WITHCOUNT",
        "TDIGEST.QUANTILE times 0.5",
    ] {
        assert_eq!(
            to.client.get::<Value>(question),
            from.client.get(question),
            "{question}"
        );
    }
    let found: Vec<u8> = to.client.get_with("BF.MEXISTS bloom", &items);
    assert!(!found.contains(&0));
    assert!((4900..=5000).contains(&to.client.int("TTL times")));
    for rig in [from, to] {
        rig.run("status --format prometheus")
            .says("items{key=\"counts\",type=\"count_min_sketch\"} 9\n")
            .says("cuckoo_filter\"} 5000\n")
            .says("items{key=\"times\",type=\"t_digest\"} 4\n")
            .says("memory_bytes{key=\"top\",type=\"top_k\"}");
    }
}

#[test]
fn every_type_is_copied_in_either_layout() {
    assert_every_type_is_copied(&Config::default());
    assert_every_type_is_copied(&Config::with_module_args("bf-layout classic"));
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn every_type_is_copied_from_redisbloom() {
    let peer = Config::redisbloom();
    assert_every_type_is_copied(&peer);
    let mut rig = Rig::with(&peer);
    rig.client.run("BF.ADD f a");
    for args in ["add f", "add new", "check f"] {
        rig.pipe(args, "a\n")
            .fails_with("its filters are another module's");
    }
}

const SAME: &str = "the same database of one server or cluster";

#[test]
fn a_copy_onto_its_own_source_is_refused() {
    let mut rig = Rig::start();
    rig.client.run("BF.ADD f a");
    let socket = format!("unix://{}", rig.server.socket().display());
    rig.run(&format!("copy f --replace --to {socket}"))
        .fails_with(SAME);
    rig.run(&format!("copy f --to {socket}?db=1"))
        .says("Copied 1 key");
    let (url, replica) = (
        rig.server.url(),
        rig.server.start_replica(Config::default()),
    );
    run(&replica, &format!("copy f --replace --to {url}"), "").fails_with(SAME);
    rig.client.run("ACL SETUSER default -info");
    copy(&rig, &rig, "f --replace").fails_with(SAME);
}

#[test]
fn a_copy_between_two_nodes_of_one_cluster_is_refused() {
    let cluster = Cluster::start(&Config::default(), 3);
    run(&cluster.primaries[0], "add f", "a\n").ok();
    for node in &cluster.primaries {
        let copy = format!("copy f --replace --to {}", node.url());
        run(&cluster.primaries[0], &copy, "").fails_with(SAME);
    }
}

#[test]
fn a_write_during_a_copy_is_noted() {
    let (mut from, to) = (Rig::start(), Rig::start());
    from.client.run("BF.RESERVE f 0.01 20000000");
    assert!(
        !copy(&from, &to, "f")
            .says("Copied")
            .stderr
            .contains("changed")
    );
    let gate = Gate::before("SCANDUMP", 2, &from);
    let args = format!("copy f --replace --to {}", to.server.url());
    let child = bloomrange(&gate.url, &args).spawn().unwrap();
    gate.reached.recv().unwrap();
    from.client.run("BF.ADD f late");
    gate.open.send(()).unwrap();
    Outcome::of_child(child).says("'f' changed while it was copied");
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn redisbloom_is_named_as_the_reason_why_our_layouts_do_not_load() {
    let (mut from, to) = (Rig::start(), Rig::with(&Config::redisbloom()));
    from.client.run("BF.ADD bloom a");
    from.client.run("CF.RESERVE cuckoo 1000 ERROR 0.001");
    for key in ["bloom", "cuckoo"] {
        copy(&from, &to, key).fails_with("RedisBloom, which reads only the classic layout");
    }
}
