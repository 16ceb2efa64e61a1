//! Eviction and background freeing.

use bloomrange_testkit::{Client, Config, Server, wait_until};

use crate::support::{assert_holds, items};

const TYPES: [&str; 4] = [
    "blocked_filter",
    "classic_filter",
    "filter_upload",
    "ip_table",
];

fn total(client: &mut Client, unit: &str) -> u64 {
    let field = |kind| format!("bloomrange_{kind}_{unit}");
    TYPES
        .iter()
        .map(|kind| client.info_number(&field(kind)))
        .sum()
}

/// About 50 KB of each kind in turn, with a TTL, so that volatile policies may take it.
fn create(client: &mut Client, number: usize) -> redis::RedisResult<()> {
    match number % 4 {
        0 => client.try_with::<()>("BF.RESERVE", (number, 0.01, 40_000))?,
        1 => client.try_with("BF.RESERVE", (number, 0.01, 40_000, "CLASSIC"))?,
        2 => client.try_with("BF.RESERVE", (number, 0.01, 200_000, "WINDOW", 3600))?,
        _ => client.try_with(
            &format!("IPRANGE.SET {number} ::/0 FIELDS v"),
            "v".repeat(50_000),
        )?,
    }
    let mut multi = redis::pipe();
    if number % 4 < 3 {
        multi.cmd("BF.MADD").arg(number).arg(items(0..10));
    }
    multi
        .atomic()
        .cmd("EXPIRE")
        .arg(number)
        .arg(3600)
        .exec(&mut client.0)
}

#[test]
fn every_eviction_policy_keeps_memory_bounded_and_the_surviving_keys_whole() {
    let server = Config::default().line("lazyfree-lazy-eviction no").start();
    let mut client = server.client();
    let maxmemory = client.info_number("used_memory") + (3 << 20);
    client.run(&format!("CONFIG SET maxmemory {maxmemory}"));
    let mut policies = vec!["volatile-ttl".to_owned()];
    for order in ["lru", "lfu", "random", "lrm"] {
        policies.extend(["allkeys", "volatile"].map(|keys| format!("{keys}-{order}")));
    }
    for policy in policies {
        if let Err(error) = client.try_with::<()>("CONFIG SET maxmemory-policy", &policy) {
            assert!(policy.ends_with("lrm"), "{error}");
            continue;
        }
        client.run("FLUSHALL SYNC");
        (0..160).for_each(|number| create(&mut client, number).unwrap());
        assert!(
            client.info_number("used_memory") < maxmemory + (512 << 10),
            "{policy}"
        );

        client.run("CONFIG SET maxmemory 0");
        let keys: Vec<usize> = client.get("KEYS *");
        assert!((10..100).contains(&keys.len()), "{policy}: {}", keys.len());
        assert_eq!(total(&mut client, "keys"), keys.len() as u64);
        for key in keys {
            match key % 4 {
                3 => assert_eq!(client.int(&format!("IPRANGE.EXISTS {key} ::1")), 1),
                _ => assert_holds(&mut client, &key.to_string(), 0..10),
            }
        }
        client.run(&format!("CONFIG SET maxmemory {maxmemory}"));
    }
}

#[test]
fn a_lookup_counts_as_a_use_of_the_key() {
    let config = Config::default().line("maxmemory-policy allkeys-lfu");
    let server = config
        .line("lfu-log-factor 0")
        .line("lfu-decay-time 0")
        .start();
    let mut client = server.client();
    for (write, read) in [
        ("BF.ADD key a", "BF.EXISTS key a"),
        ("IPRANGE.SET key ::1", "IPRANGE.GET key ::1"),
    ] {
        client.run(write);
        let uses = client.int("OBJECT FREQ key");
        (0..20).for_each(|_| client.run(read));
        assert_eq!(client.int("OBJECT FREQ key"), uses + 20);
        client.run("DEL key");
    }
}

#[test]
fn unlink_frees_a_large_value_in_the_background_and_a_small_one_at_once() {
    let server = Server::start();
    let mut client = server.client();
    client.run("BF.ADD small a");
    client.run("BF.RESERVE blocked 0.01 10000000");
    client.run("BF.RESERVE classic 0.01 10000000 CLASSIC");
    client.run("BF.INSERT window CAPACITY 10000000 WINDOW 60 ITEMS a");
    let (cursor, header): (String, Vec<u8>) = client.get("BF.SCANDUMP blocked 0");
    client.get_with::<()>("BF.LOADCHUNK upload", (cursor, header));
    for range in 0..8 {
        let line = format!("IPRANGE.SET table {range} FIELDS v");
        client.get_with::<()>(&line, range.to_string().repeat(60_000));
    }
    let used = client.info_number("used_memory");
    client.run("UNLINK small blocked classic window upload table");
    wait_until("all is freed", || {
        total(&mut client, "keys") + client.info_number("lazyfree_pending_objects") == 0
    });
    wait_until("five values count as freed", || {
        client.info_number("lazyfreed_objects") == 5
    });
    assert!(client.info_number("used_memory") < used - (36 << 20));
}
