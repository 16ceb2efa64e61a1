//! Freeing what has expired: how soon, in what steps, and at what cost when there is nothing to do.

use std::thread::sleep;
use std::time::{Duration, Instant};

use bloomrange_testkit::{Client, Config, Server, now};

use crate::report::Report;

const MILLION: u32 = 1_000_000;

/// Runs a call, in which `n` counts from 1, a million times.
fn fill(client: &mut Client, call: &str) {
    let script = format!("for n = ARGV[1] + 1, ARGV[1] + 10000 do redis.call({call}) end");
    for done in (0..MILLION).step_by(10_000) {
        client.get_with::<()>("EVAL", (&script, 0, done));
    }
}

fn idle_cost(report: &mut Report, what: &str, config: Config, call: &str) {
    let server = config.start();
    fill(&mut server.client(), call);
    // The server is still rehashing its keys at first.
    sleep(Duration::from_secs(2));
    let before = server.cpu_time();
    sleep(Duration::from_secs(2));
    let milliseconds = (server.cpu_time() - before).as_secs_f64() * 500.0;
    report.figure(
        &format!("CPU time in an idle second, {what}"),
        "ms",
        milliseconds,
    );
}

/// Asks without a pause from `expiry` until the table takes under `left` bytes, as a busy client would.
fn await_end(report: &mut Report, what: &str, client: &mut Client, expiry: u64, left: u64) {
    assert!(now() < expiry, "the table took too long to make");
    sleep(Duration::from_millis(expiry - now()));
    let (start, mut waits) = (Instant::now(), Vec::new());
    loop {
        let asked = Instant::now();
        if client.get::<Option<u64>>("MEMORY USAGE bans") < Some(left) {
            break;
        }
        waits.push(asked.elapsed());
    }
    report.figure(
        &format!("Time to free {what}"),
        "s",
        start.elapsed().as_secs_f64(),
    );
    let longest = waits.into_iter().max().unwrap_or_default();
    report.figure(
        "A client's longest wait meanwhile",
        "ms",
        longest.as_secs_f64() * 1e3,
    );
}

pub fn run(report: &mut Report) {
    idle_cost(
        report,
        "a million strings and no module",
        Config::bare(),
        "'SET', n, 1",
    );
    idle_cost(
        report,
        "a million filters",
        Config::default(),
        "'BF.ADD', n, 1",
    );
    let window = "'BF.INSERT', n, 'WINDOW', 86400, 'ITEMS', 1";
    idle_cost(
        report,
        "a million windows that are not due",
        Config::default(),
        window,
    );

    let server = Server::start();
    let (mut client, expiry) = (server.client(), now() + 6000);
    // A table with nothing else in it would simply be dropped whole.
    client.run("IPRANGE.SET bans ::1");
    fill(
        &mut client,
        &format!("'IPRANGE.SET', 'bans', n * 4001, 'PXAT', '{expiry}'"),
    );
    await_end(
        report,
        "a million bans that expire together",
        &mut client,
        expiry,
        10_000,
    );

    client.run("DEL bans");
    client.run(&format!("DEBUG POPULATE {MILLION}"));
    let expiry = now() + 500;
    client.run(&format!("IPRANGE.SET staged 192.0.2.1 PXAT {expiry}"));
    client.run("RENAME staged bans");
    await_end(
        report,
        "a renamed table among a million keys",
        &mut client,
        expiry,
        1,
    );
}
