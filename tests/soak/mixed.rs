//! Ten minutes of every kind of write, with saves, rewrites and a replica that keeps dying.

use std::thread::sleep;
use std::time::{Duration, Instant};

use bloomrange_testkit::{Client, Config};

use crate::payload;

const SECONDS: u64 = 600;
const ROUNDS_A_SECOND: u64 = 100;
const ITEMS_A_ROUND: u64 = 500;
const ROUNDS_A_DAY: u64 = 500;
const DAYS_KEPT: u64 = 3;

fn items(round: u64) -> Vec<u8> {
    payload(round * ITEMS_A_ROUND..(round + 1) * ITEMS_A_ROUND)
}

#[track_caller]
fn assert_holds(client: &mut Client, key: &str, round: u64) {
    let found: Vec<u8> = client.get_with(&format!("BF.BULKEXISTS {key} WIDTH 8"), items(round));
    let ones: u32 = found.iter().map(|byte| byte.count_ones()).sum();
    assert_eq!(u64::from(ones), ITEMS_A_ROUND, "{key} lost round {round}");
}

/// Keys come and go as at a gateway, so that the data stays the same size.
fn start_day(client: &mut Client, day: u64) {
    client.run(&format!("BF.RESERVE classic:{day} 0.01 20000 CLASSIC"));
    client.run(&format!("BF.RESERVE fixed:{day} 0.001 2000000"));
    if let Some(old) = day.checked_sub(DAYS_KEPT) {
        client.run(&format!("UNLINK grown:{old} classic:{old}"));
        client.run(&format!("PEXPIRE fixed:{old} 1"));
        client.run(&format!("BF.MERGE merged fixed:{}", day - 1));
        if day.is_multiple_of(2) {
            client.run("BF.CLEAR merged");
        }
        for (family, key) in [("BF", "window"), ("IPRANGE", "bans")] {
            let chunks = client.dump_chunks(family, key);
            client.load_chunks(family, "aside", &chunks);
            client.run(&format!("RENAME aside {key}:copy"));
        }
    }
}

fn run_round(client: &mut Client, round: u64, random: &mut fastrand::Rng) {
    let day = round / ROUNDS_A_DAY;
    if round.is_multiple_of(ROUNDS_A_DAY) {
        start_day(client, day);
    }
    let earlier = random.u64(day * ROUNDS_A_DAY..=round);
    for key in ["grown", "classic", "fixed"].map(|kind| format!("{kind}:{day}")) {
        client.get_with::<()>(&format!("BF.BULKADD {key} WIDTH 8"), items(round));
        assert_holds(client, &key, earlier);
    }
    client.get_with::<()>("BF.BULKADD window WIDTH 8", items(round));
    assert_holds(client, "window", round.saturating_sub(ROUNDS_A_SECOND));

    let mut multi = redis::pipe();
    for _ in 0..20 {
        let (range, why) = (random.u32(..), random.u16(..));
        multi
            .cmd("IPRANGE.SET")
            .arg(("bans", range, "GT", "EX", 20, "FIELDS", "why", why));
    }
    let network = format!("10.{}.0.0/{}", random.u8(..), random.u8(12..20));
    match random.bool() {
        true => multi.cmd("IPRANGE.SET").arg(("bans", network)),
        false => multi.cmd("IPRANGE.DEL").arg(("bans", network)),
    };
    multi.atomic().exec(&mut client.0).unwrap();
    let script = "redis.call('BF.ADD', KEYS[1], ARGV[1]) redis.call('EXPIRE', KEYS[1], 10)";
    client.get_with::<()>("EVAL", (script, 1, format!("small:{round}"), round));
}

#[test]
#[ignore = "takes ten minutes"]
fn a_mixed_load_ends_with_equal_digests_and_flat_memory() {
    let mut primary = Config::default().line("appendonly yes").start();
    let mut replica = primary.start_replica(Config::with_module_args("bf-layout classic"));
    let (mut client, mut random) = (primary.client(), fastrand::Rng::with_seed(7));
    client.run("BF.RESERVE window 0.001 1000000 WINDOW 20");

    let (start, mut used, mut resident) = (Instant::now(), Vec::new(), Vec::new());
    for second in 0..SECONDS {
        for round in second * ROUNDS_A_SECOND..(second + 1) * ROUNDS_A_SECOND {
            let due = Duration::from_millis(round * 1000 / ROUNDS_A_SECOND);
            sleep(due.saturating_sub(start.elapsed()));
            run_round(&mut client, round, &mut random);
        }
        used.push(client.info_number("used_memory"));
        resident.push(client.info_number("used_memory_rss"));
        match second % 60 {
            5 | 35 => client.run("BGSAVE SCHEDULE"),
            15 | 45 => {
                let preamble = if second % 60 == 15 { "yes" } else { "no" };
                client.run(&format!("CONFIG SET aof-use-rdb-preamble {preamble}"));
                // The server also starts rewrites by itself, and refuses a second one.
                client
                    .try_with::<()>("BGREWRITEAOF", [""; 0].as_slice())
                    .ok();
            }
            25 => replica.kill(),
            28 => replica.restart(),
            _ => {}
        }
    }

    client.await_children();
    for status in ["rdb_last_bgsave_status", "aof_last_bgrewrite_status"] {
        assert_eq!(client.info(status), "ok");
    }
    for count in ["total_forks", "sync_full", "total_commands_processed"] {
        println!("{count}: {}", client.info(count));
    }
    // Keys with a TTL must be gone before digests taken at different times can agree.
    bloomrange_testkit::wait_until("the small filters expire", || {
        client.get::<Vec<String>>("KEYS small:*").is_empty()
            && client.info("db0").contains("expires=0,")
    });
    let digest = client.digest();
    replica.await_sync_with(&primary);
    assert_eq!(replica.client().digest(), digest);
    primary.restart();
    assert_eq!(primary.client().digest(), digest);

    for (name, samples) in [("used", used), ("resident", resident)] {
        let mean = |minute: &[u64]| minute.iter().sum::<u64>() as f64 / 60e6;
        let minutes: Vec<_> = samples.chunks(60).map(mean).collect();
        println!("{name} MB, by minute: {minutes:.1?}");
        assert!(minutes[minutes.len() - 1] < 1.1 * minutes[2], "{name}");
    }
}
