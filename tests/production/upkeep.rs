//! What has expired goes by itself, with no command.

use std::thread::sleep;
use std::time::Duration;

use bloomrange_testkit::{Client, Config, Server, wait_until};

use crate::support::*;

/// Through `INFO`, so that no command touches a key.
fn bytes(client: &mut Client) -> u64 {
    ["ip_table", "blocked_filter"]
        .map(|label| client.info_number(&format!("bloomrange_{label}_bytes")))
        .iter()
        .sum()
}

/// An empty window takes about a hundred bytes, and a table without ranges has no key.
fn await_freed(client: &mut Client, windows: u64) {
    wait_until("all that expired is freed", || {
        bytes(client) <= 200 * windows
    });
}

fn ban(client: &mut Client, key: &str, count: u32, milliseconds: u32) {
    let script = "for n = 1, ARGV[1] do
        redis.call('IPRANGE.SET', KEYS[1], tostring(3 * n), 'PX', ARGV[2], 'FIELDS', 'n', n) end";
    client.get_with::<()>("EVAL", (script, 1, key, count, milliseconds));
}

/// A table and a window that both expire in about a second. Their names end in `-t` and `-w`.
fn brief_keys(client: &mut Client, name: &str) {
    ban(client, &format!("{name}-t"), 10, 1000);
    client.run(&format!(
        "BF.INSERT {name}-w CAPACITY 10000 WINDOW 1 ITEMS a"
    ));
}

#[test]
fn an_idle_table_and_window_are_freed_on_the_primary_its_replica_and_in_its_aof() {
    let mut primary = Config::default()
        .line("appendonly yes")
        .line("appendfsync always")
        .start();
    let replica = primary.start_replica(Config::default());
    let mut client = primary.client();
    client.run("IPRANGE.SET kept 10.0.0.0/8");
    let kept = bytes(&mut client);
    ban(&mut client, "bans", 50_000, 300);
    client.run("BF.INSERT window CAPACITY 1000000 ERROR 0.001 WINDOW 1 SLICES 4 ITEMS a");
    wait_until("all that expired is freed", || {
        bytes(&mut client) < kept + 200
    });
    assert_eq!(client.info_number("bloomrange_ranges_expired"), 50_000);
    assert_eq!(client.int("EXISTS bans"), 0);
    let shape: [u64; 1] = client.get("BF.INFO window CAPACITY");
    assert_eq!(shape, [1_000_000]);

    replica.assert_in_step_with(&primary);
    let digest = client.digest();
    primary.restart_without_upkeep();
    assert_eq!(primary.client().digest(), digest);
}

#[test]
fn a_server_that_expired_things_have_filled_takes_writes_again() {
    for call in [
        "'IPRANGE.SET', 'key', n, 'PX', 500, 'FIELDS', n, string.rep('v', 30000)",
        "'BF.INSERT', n, 'CAPACITY', 18000, 'WINDOW', 1, 'SLICES', 1, 'ITEMS', 'a'",
    ] {
        let server = Server::start();
        let mut client = server.client();
        let maxmemory = client.info_number("used_memory") + (2 << 20);
        // A script that has begun to write is not stopped by maxmemory.
        let script = format!(
            "for n = 1, 300 do redis.call({call}) end
             return redis.call('INFO', 'memory'):match('used_memory:(%d+)')"
        );
        client.run(&format!("CONFIG SET maxmemory {maxmemory}"));
        assert!(client.get_with::<u64>("EVAL", (script, 0)) > maxmemory + (4 << 20));
        wait_until("writes are taken again", || {
            client.try_with::<()>("SET probe", 1).is_ok()
        });
    }
}

#[test]
fn an_add_frees_a_windows_old_slices_before_it_asks_for_a_new_one() {
    let server = Server::start();
    let mut client = server.client();
    client.run("BF.RESERVE window 0.01 10000000 WINDOW 1 SLICES 1");
    client.run("BF.ADD window a");
    let maxmemory = client.info_number("used_memory") + (4 << 20);
    // Nothing can run between these two, so the add meets the old slice.
    let mut wire = server.wire();
    client.run(&format!("CONFIG SET maxmemory {maxmemory}"));
    wire.send(b"DEBUG SLEEP 2.1\r\nBF.ADD window b\r\n");
    let mut replies = Vec::new();
    (0..2).for_each(|_| wire.receive(&mut replies));
    assert_eq!(replies.escape_ascii().to_string(), r"+OK\r\n:1\r\n");
}

#[test]
fn upkeep_follows_keys_wherever_they_go() {
    for moves in [
        "RENAME @ @-new",
        "MOVE @ 5",
        "RENAME @ @-new; MOVE @-new 9; SWAPDB 9 2",
        "COPY @ @-copy DB 7",
        "COPY @ @-copy; RENAME @-copy @",
    ] {
        let server = Server::start();
        let mut client = server.client();
        brief_keys(&mut client, "key");
        for key in ["key-t", "key-w"] {
            moves
                .split("; ")
                .for_each(|line| client.run(&line.replace('@', key)));
        }
        await_freed(&mut client, 2);
    }
}

#[test]
fn a_renamed_key_is_found_among_many_and_no_client_changes_its_database() {
    let server = Server::start();
    let mut client = server.client();
    client.run("DEBUG POPULATE 200000");
    brief_keys(&mut client, "key");
    for line in [
        "MOVE key:1 5",
        "COPY key:2 copy DB 3",
        "RENAME key-t renamed",
    ] {
        client.run(line);
    }
    assert_eq!(client.int("EXISTS renamed"), 1);
    await_freed(&mut client, 1);
}

#[test]
fn upkeep_finds_keys_that_came_by_restore_by_chunks_or_from_a_file() {
    let mut server = Server::start();
    let mut client = server.client();
    client.run("SELECT 4");
    brief_keys(&mut client, "key");
    let loaded = Server::start();
    for (family, key) in [("IPRANGE", "key-t"), ("BF", "key-w")] {
        let payload: Vec<u8> = client.get_with("DUMP", key);
        let mut other = loaded.client();
        other.run("SELECT 6");
        other.get_with::<()>("RESTORE", (key, 0, payload));
        run_all(&mut other, &loads(&mut client, family, key, family));
    }
    server.save_and_restart();
    await_freed(&mut server.client(), 1);
    await_freed(&mut loaded.client(), 2);
}

#[test]
fn a_replica_and_a_paused_primary_change_nothing_until_they_may() {
    let primary = Server::start();
    let replica = primary.start_replica(Config::default());
    brief_keys(&mut primary.client(), "key");
    primary.pause_writes();
    replica.await_sync_with(&primary);
    let digest = primary.client().digest();
    sleep(Duration::from_millis(1500));
    assert_eq!(
        [primary.client().digest(), replica.client().digest()],
        [&*digest; 2]
    );

    replica.client().run("REPLICAOF NO ONE");
    primary.client().run("CLIENT UNPAUSE");
    await_freed(&mut replica.client(), 1);
    await_freed(&mut primary.client(), 1);
}

#[test]
fn upkeep_does_not_count_as_a_use_and_sends_its_events() {
    let config = Config::default()
        .line("maxmemory-policy allkeys-lfu")
        .line("lfu-log-factor 0");
    let server = config
        .line("lfu-decay-time 0")
        .line("notify-keyspace-events Edgm")
        .start();
    let (mut client, mut listener) = (server.client(), server.client());
    brief_keys(&mut client, "key");
    client.run("MOVE key-w 3");
    let mut events = listener.0.as_pubsub();
    events.psubscribe("__keyevent@*").unwrap();
    client.run("SELECT 3");
    let uses = client.int("OBJECT FREQ key-w");
    await_freed(&mut client, 1);
    assert_eq!(client.int("OBJECT FREQ key-w"), uses);
    let mut heard = [(); 3].map(|()| events.get_message().unwrap().get_channel_name().to_owned());
    heard.sort();
    let expected = ["0__:del", "0__:iprange.expired", "3__:bf.expired"];
    assert_eq!(heard, expected.map(|event| format!("__keyevent@{event}")));
}

#[test]
fn a_key_that_is_gone_leaves_nothing_behind() {
    let server = Server::start();
    let mut client = server.client();
    let script =
        "for n = 1, 20000 do redis.call('BF.INSERT', n, 'WINDOW', '999999999', 'ITEMS', 'a') end";
    let mut used_after = |removal: &str| {
        client.get_with::<()>("EVAL", (script, 0));
        client.get_with::<()>("EVAL", (removal, 0));
        client.run("FLUSHALL SYNC");
        wait_until("all is freed", || {
            client.info_number("lazyfree_pending_objects") == 0
        });
        client.info_number("used_memory")
    };
    let first = used_after("return 1");
    used_after("redis.call('FLUSHALL', 'ASYNC')");
    let last = used_after("for n = 1, 20000 do redis.call('SET', n, 1) end");
    assert!(last < first + 500_000, "{first} bytes, then {last}");
}

#[test]
fn a_table_that_loses_its_last_range_stays_gone_without_unlink_and_del() {
    let config = Config::default()
        .line("rename-command UNLINK \"\"")
        .line("rename-command DEL \"\"");
    let mut primary = config
        .clone()
        .line("appendonly yes")
        .line("appendfsync always")
        .start();
    let replica = primary.start_replica(config);
    let mut client = primary.client();
    for line in ["SET bans 1", "DEL bans 1", "SET brief 1 PX 1"] {
        client.run(&format!("IPRANGE.{line}"));
    }
    await_freed(&mut client, 0);
    replica.assert_in_step_with(&primary);
    primary.restart_without_upkeep();
    assert_eq!(primary.client().int("DBSIZE"), 0);
}

#[test]
fn time_stands_still_in_a_script_and_in_a_transaction() {
    let server = Server::start();
    let mut client = server.client();
    let script = "
        redis.call('IPRANGE.SET', 'bans', 1, 'PX', 5)
        local sum = 0
        for n = 1, 20000000 do sum = sum + n end
        return redis.call('IPRANGE.EXISTS', 'bans', 1)";
    assert!(client.get_with::<bool>("EVAL", (script, 0)));
    let mut multi = redis::pipe();
    for line in [
        "IPRANGE.SET bans 2 PX 5",
        "BF.INSERT w WINDOW 1 ITEMS a",
        "DEBUG SLEEP 1.2",
    ] {
        multi
            .add_command(redis::Cmd::new())
            .arg(plain(line))
            .ignore();
    }
    multi
        .cmd("IPRANGE.EXISTS")
        .arg(&["bans", "2"])
        .cmd("BF.EXISTS")
        .arg(&["w", "a"]);
    assert_eq!(multi.atomic().query(&mut client.0), Ok((true, true)));
    assert_eq!(
        (
            client.int("IPRANGE.EXISTS bans 2"),
            client.int("BF.EXISTS w a")
        ),
        (0, 0)
    );
}
