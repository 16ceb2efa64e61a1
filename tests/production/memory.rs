//! Eviction, background freeing, active defragmentation and the totals in `INFO`.

use bloomrange_testkit::{Client, Config, Server, wait_until};

use crate::script::{self, SETTINGS, Way};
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
fn above_maxmemory_with_no_eviction_only_reads_and_removals_run() {
    let server = Config::with_module_args(SETTINGS).start();
    script::run(&server, "", Way::OneByOne);
    let mut client = server.client();
    let writes = script::writes(&mut client, "");
    client.run("CONFIG SET maxmemory 1");
    crate::support::run_all(&mut client, &script::reads(""));
    for write in writes {
        match &*write[0] {
            b"BF.CLEAR" | b"IPRANGE.DEL" | b"PEXPIREAT" => client.get_with("", write),
            _ => assert!(client.error_with("", write).starts_with("OOM")),
        }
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

#[test]
fn info_counts_the_keys_and_bytes_of_each_type() {
    let mut server = Config::with_module_args(SETTINGS).start();
    script::run(&server, "", Way::OneByOne);
    for _ in ["as written", "as loaded"] {
        let mut client = server.client();
        let keys: Vec<String> = client.get("KEYS *");
        for (label, name) in TYPES
            .iter()
            .zip(["br-filter", "MBbloom--", "br-upload", "br-ranges"])
        {
            let (mut count, mut bytes) = (0, 0);
            for key in &keys {
                if client.get_with::<String>("TYPE", key) == name {
                    count += 1;
                    bytes += client.get_with::<u64>("MEMORY USAGE", key);
                }
            }
            assert!(count > 0);
            assert_eq!(
                client.info_number(&format!("bloomrange_{label}_keys")),
                count
            );
            // MEMORY USAGE adds what the server spends on each key.
            let total = client.info_number(&format!("bloomrange_{label}_bytes"));
            assert!(
                (total..total + 128 * count).contains(&bytes),
                "{label}: {total} {bytes}"
            );
        }
        client.run("SAVE");
        client.run("FLUSHDB SYNC");
        assert_eq!(
            (total(&mut client, "keys"), total(&mut client, "bytes")),
            (0, 0)
        );
        server.restart();
    }
}

#[test]
fn active_defrag_packs_small_filters_and_changes_none() {
    let server = Config::default()
        .line("hz 100")
        .line("active-defrag-ignore-bytes 1")
        .line("active-defrag-threshold-lower 1")
        .line("active-defrag-cycle-min 50")
        .line("active-defrag-cycle-max 50")
        .start();
    let mut client = server.client();
    let script = "
        for n = 1, 18000 do
            local more = ({{}, {'CLASSIC'}, {'WINDOW', 3600, 'SLICES', 1}})[n % 3 + 1]
            redis.call('BF.RESERVE', n, 0.01, 1000, unpack(more))
            redis.call('BF.ADD', n, n)
        end
        for n = 1, 18000 do
            if n % 4 > 0 then redis.call('DEL', n) end
        end";
    client.get_with::<()>("EVAL", (script, 0));
    let digest = client.digest();
    if client
        .try_with::<()>("CONFIG SET activedefrag", "yes")
        .is_err()
    {
        // It needs the server's own build of jemalloc, which Debian's package lacks.
        return;
    }
    client.run("CONFIG SET activedefrag no");
    let waste = |client: &mut Client| client.info("allocator_frag_bytes").parse::<i64>().unwrap();
    wait_until("the waste shows", || waste(&mut client) > 8 << 20);
    let before = waste(&mut client);
    client.run("CONFIG SET activedefrag yes");
    wait_until("half the waste is gone", || waste(&mut client) < before / 2);
    assert_eq!(client.digest(), digest);
}
