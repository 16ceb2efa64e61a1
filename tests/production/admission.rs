//! One rule admits memory under `maxmemory`, whichever way a value comes in.

use bloomrange_testkit::{Client, Config, Server};

use crate::support::*;

fn capped(policy: &str) -> Server {
    let config = Config::default()
        .line("maxmemory 50mb")
        .line("lazyfree-lazy-eviction no");
    config.line(&format!("maxmemory-policy {policy}")).start()
}

fn assert_takes_writes(client: &mut Client) {
    client.run("SET probe 1");
    assert!(client.info_number("used_memory") < 51 << 20);
}

#[test]
fn restore_and_copy_are_refused_what_does_not_fit() {
    let source = Server::start();
    let mut client = source.client();
    let mut payloads = Vec::new();
    for layout in ["BLOCKED 1", "CLASSIC"] {
        client.run("FLUSHALL");
        client.run(&format!("BF.RESERVE whole 0.01 100000000 {layout}"));
        let header: (String, Vec<u8>) = client.get("BF.SCANDUMP whole 0");
        client.get_with::<()>("BF.LOADCHUNK upload", header);
        payloads.extend(["DUMP upload", "DUMP whole"].map(|line| client.get::<Vec<u8>>(line)));
    }
    for policy in ["noeviction", "allkeys-lru"] {
        let server = capped(policy);
        let mut client = server.client();
        client.run("BF.RESERVE kept 0.01 21000000");
        for payload in &payloads {
            client.error_with("RESTORE key 0", payload);
        }
        assert!(
            server
                .log()
                .contains("cannot load the key 'key': the key would take")
        );
        assert_eq!(client.int("EXISTS kept"), 1);
        assert_eq!(
            client.try_with::<()>("COPY kept", "copy").is_err(),
            policy == "noeviction"
        );
        assert_takes_writes(&mut client);
    }
}

#[test]
fn under_a_volatile_policy_only_keys_with_a_ttl_count_as_room() {
    let server = capped("volatile-lru");
    let mut client = server.client();
    let second = "BF.RESERVE second 0.01 21000000";
    client.run("BF.RESERVE first 0.01 21000000");
    assert!(client.error(second).contains("left below maxmemory"));
    (0..100).for_each(|number| client.run(&format!("SET session:{number} 1 EX 3600")));
    assert!(client.error(second).contains("left below maxmemory"));
    assert_takes_writes(&mut client);

    client.run("EXPIRE first 3600");
    client.run(second);
    assert_takes_writes(&mut client);
    assert_eq!(client.int("EXISTS first second"), 1);
}

#[test]
fn a_full_cache_makes_room_for_a_filter() {
    let server = capped("volatile-lru");
    let mut client = server.client();
    let script = "for n = 1, 4000 do redis.call('SET', n, string.rep('x', 10000), 'EX', 3600) end";
    client.get_with::<()>("EVAL", (script, 0));
    client.get_with::<()>("BF.INSERT key CAPACITY 20000000 ITEMS", items(0..10));
    bloomrange_testkit::wait_until("room is made", || {
        client.info_number("used_memory") < 51 << 20
    });
    assert_holds(&mut client, "key", 0..10);
}

#[test]
fn memory_that_is_being_freed_in_the_background_counts_as_free() {
    let server = capped("noeviction");
    let mut pipeline = redis::pipe();
    for _ in 0..20 {
        pipeline
            .cmd("BF.INSERT")
            .arg(plain("key CAPACITY 30000000 ITEMS a b c"));
        pipeline.cmd("DEL").arg("key");
    }
    // Valkey's own thread would take the key first.
    server.client().run("CONFIG SET lazyfree-lazy-user-del no");
    pipeline.exec(&mut server.client().0).unwrap();
}

#[test]
fn lazy_eviction_takes_no_more_filters_than_it_needs() {
    let config = Config::default()
        .line("maxmemory 40mb")
        .line("maxmemory-policy allkeys-lru");
    let server = config.line("lazyfree-lazy-eviction yes").start();
    let mut client = server.client();
    (0..22).for_each(|number| client.run(&format!("BF.RESERVE f{number} 0.01 1000000")));
    for number in 0..800 {
        client.get_with::<()>("SET", (number, "x".repeat(10_000)));
        assert!(client.info_number("lazyfreed_objects") == 0);
    }
    assert!(client.info_number("evicted_keys") > 0);
    assert!(client.info_number("used_memory") > 36 << 20);
}
