//! What a 1 GB filter costs in memory and latency when it is first written, and when it is saved.

use std::thread::sleep;
use std::time::{Duration, Instant};

use bloomrange_testkit::{Client, Server};

use crate::payload;

const RESERVE: &str = "BF.RESERVE large 0.001 520000000";
const FILL: u64 = 450_000_000;

struct Writer<'a> {
    server: &'a Server,
    client: Client,
    next: u64,
}

impl Writer<'_> {
    /// Adds so many new items a call, until `is_done`, which is told the number of calls so far.
    fn run(
        &mut self,
        label: &str,
        items: u64,
        pause: Duration,
        mut is_done: impl FnMut(usize) -> bool,
    ) {
        let (mut waits, mut work) = (Vec::new(), Vec::new());
        let start = Instant::now();
        while !is_done(waits.len()) {
            let payload = payload(self.next..self.next + items);
            self.next += items;
            let (cpu, sent) = (self.server.cpu_time(), Instant::now());
            self.client
                .get_with::<()>("BF.BULKADD large WIDTH 8", payload);
            waits.push(sent.elapsed());
            work.push(self.server.cpu_time() - cpu);
            sleep(pause);
        }
        waits.sort();
        work.sort();
        let (calls, last) = (waits.len(), waits.len() - 1);
        println!(
            "{label}: {calls} calls of {items} in {:.2?}; latency median {:.2?}, p99 {:.2?}, \
             worst {:.2?}; server CPU worst {:.2?}, {:.0} ns an item; resident {} MB",
            start.elapsed(),
            waits[last / 2],
            waits[last * 99 / 100],
            waits[last],
            work[last],
            work.iter().sum::<Duration>().as_nanos() as f64 / (calls as u64 * items) as f64,
            resident_megabytes(self.server),
        );
    }

    fn run_during_save(&mut self, items: u64, pause: Duration) {
        self.client.run("BGSAVE");
        let mut watcher = self.server.client();
        self.run("during BGSAVE", items, pause, |calls| {
            calls % 100 == 99 && watcher.info_number("rdb_bgsave_in_progress") == 0
        });
        assert_eq!(watcher.info("rdb_last_bgsave_status"), "ok");
        println!(
            "    fork {} µs, copied on write {} MB",
            watcher.info("latest_fork_usec"),
            watcher.info_number("rdb_last_cow_size") / 1_000_000
        );
    }
}

fn resident_megabytes(server: &Server) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.pid())).unwrap();
    let mut words = status
        .split_whitespace()
        .skip_while(|&word| word != "VmRSS:");
    words.nth(1).unwrap().parse::<u64>().unwrap() * 1024 / 1_000_000
}

fn reserved(server: &Server) -> Writer<'_> {
    let mut client = server.client();
    client.run(RESERVE);
    Writer {
        server,
        client,
        next: 0,
    }
}

#[test]
#[ignore = "a measurement that takes 1 GB"]
fn the_first_writes_to_a_fresh_filter() {
    for (items, calls) in [(1, 2000), (100, 10_000), (100_000, 10)] {
        let server = Server::start();
        let mut writer = reserved(&server);
        writer.run("fresh", items, Duration::ZERO, |done| done == calls);
        assert_eq!(writer.client.int("BF.CARD large") as u64, writer.next);
    }
}

#[test]
#[ignore = "a measurement that takes 2 GB and a minute"]
fn a_background_save_under_writes() {
    let mut server = Server::start();
    let mut writer = reserved(&server);
    println!("{} bytes", writer.client.int("MEMORY USAGE large"));
    writer.run("filling", FILL / 450, Duration::ZERO, |calls| calls == 450);
    let steady = |writer: &mut Writer, label| {
        writer.run(label, 100, Duration::ZERO, |calls| calls == 20_000);
        writer.run(label, 100_000, Duration::ZERO, |calls| calls == 50);
    };
    steady(&mut writer, "before");
    writer.run_during_save(1, Duration::from_millis(1));
    writer.run_during_save(100, Duration::ZERO);
    steady(&mut writer, "after");

    server.restart();
    let found: Vec<u8> = server
        .client()
        .get_with("BF.BULKEXISTS large WIDTH 8", payload(FILL - 80_000..FILL));
    assert_eq!(found, [0xff; 10_000]);
}
