//! Our server and RedisBloom's, given the same items in turn.

use std::ops::Range;

use bloomrange_testkit::{Config, Server, redisbloom_path};

use crate::report::{Costs, Report};
use crate::timing::Requests;

/// Requests are built and timed so many bytes at a time, which bounds the client's memory.
const PIECE_BYTES: u64 = 16 << 20;
/// No item with a number from here on is ever added.
pub const ABSENT: u64 = 1 << 31;

pub struct Pair {
    pub ours: Server,
    pub peer: Option<Server>,
}

/// What the answers must be for a timing to count.
#[derive(Clone, Copy)]
pub enum Expect {
    AllYes,
    /// Adds of new items: yes but for false positives at this rate.
    New(f64),
    /// No but for false positives at this rate.
    Absent(f64),
}

/// One command, sent for many items.
#[derive(Clone, Copy)]
pub struct Calls<'a> {
    /// The words before the items.
    pub head: &'a str,
    pub batch: usize,
    pub item_bytes: usize,
    pub expect: Expect,
    pub resp3: bool,
}

impl<'a> Calls<'a> {
    pub fn new(head: &'a str, batch: usize, expect: Expect) -> Self {
        Self {
            head,
            batch,
            item_bytes: 16,
            expect,
            resp3: false,
        }
    }

    fn is_bulk(&self) -> bool {
        self.head.starts_with("BF.BULK")
    }

    fn requests(&self, numbers: Range<u64>) -> Requests {
        let mut requests = Requests::default();
        if self.resp3 {
            requests.push(&["HELLO", "3"]);
        }
        let line_end = if self.head.ends_with("LINES") {
            &b"\n"[..]
        } else {
            b""
        };
        let mut items = Vec::new();
        for start in numbers.clone().step_by(self.batch) {
            items.clear();
            for number in start..numbers.end.min(start + self.batch as u64) {
                push_item(&mut items, number, self.item_bytes);
                items.extend(line_end);
            }
            let mut words: Vec<_> = self.head.split(' ').map(str::as_bytes).collect();
            words.extend(items.chunks(if self.is_bulk() {
                items.len()
            } else {
                self.item_bytes
            }));
            requests.push(&words);
        }
        requests
    }

    fn count_yes(&self, replies: &[u8]) -> u64 {
        if !self.is_bulk() {
            assert!(
                !replies.windows(2).any(|pair| pair == b"\n-"),
                "{} failed",
                self.head
            );
            let yes: &[u8] = if self.resp3 { b"#t\r" } else { b":1\r" };
            return replies.windows(3).filter(|reply| *reply == yes).count() as u64;
        }
        ones_in_bitmaps(replies)
    }

    /// Nanoseconds an item on each of the servers.
    pub fn time(&self, servers: &[&Server], numbers: Range<u64>) -> Vec<f64> {
        let mut totals = vec![(0.0, 0); servers.len()];
        let piece = (PIECE_BYTES / self.item_bytes as u64).next_multiple_of(self.batch as u64);
        for start in numbers.clone().step_by(piece as usize) {
            let requests = self.requests(start..numbers.end.min(start + piece));
            for (server, (nanoseconds, yes)) in servers.iter().zip(&mut totals) {
                let timed = requests.time(server);
                *nanoseconds += timed.nanoseconds;
                *yes += self.count_yes(&timed.replies);
            }
        }
        let count = numbers.end - numbers.start;
        // Loose enough for the peer, which passes its rate on small filters.
        let allowed = |rate: f64| (2.0 * rate * count as f64) as u64 + 20;
        for &(_, yes) in &totals {
            let right = match self.expect {
                Expect::AllYes => yes == count,
                Expect::New(rate) => count - yes <= allowed(rate),
                Expect::Absent(rate) => yes <= allowed(rate),
            };
            assert!(right, "{} said yes to {yes} of {count} items", self.head);
        }
        totals
            .iter()
            .map(|(nanoseconds, _)| nanoseconds / count as f64)
            .collect()
    }
}

pub fn ones_in_bitmaps(mut replies: &[u8]) -> u64 {
    let mut ones = 0;
    while let Some(end) = replies.iter().position(|&byte| byte == b'\r') {
        let length: usize = str::from_utf8(&replies[1..end])
            .unwrap()
            .parse()
            .expect("a bitmap");
        ones += replies[end + 2..][..length]
            .iter()
            .map(|byte| u64::from(byte.count_ones()))
            .sum::<u64>();
        replies = &replies[end + length + 4..];
    }
    ones
}

/// A different item for each number below 2^32: four raw bytes, or text with the number scrambled.
fn push_item(items: &mut Vec<u8>, number: u64, bytes: usize) {
    let scrambled = (number as u32).wrapping_mul(0x9e37_79b1);
    if bytes == 4 {
        return items.extend(scrambled.to_be_bytes());
    }
    items.extend(b"user:id:".iter().cycle().take(bytes - 8));
    items.extend((0..8).map(|digit| b"0123456789abcdef"[(scrambled >> (4 * digit)) as usize % 16]));
}

impl Pair {
    pub fn start(report: &Report, module_args: &str) -> Self {
        let peer = redisbloom_path().map(|path| Config::bare().module(&path, "").start());
        if peer.is_none() {
            report
                .skip("these rows show bloomrange alone: the peer needs REDISBLOOM_SO and Redis 8");
        }
        Self {
            ours: Config::with_module_args(module_args).start(),
            peer,
        }
    }

    /// Ours first.
    pub fn servers(&self) -> Vec<&Server> {
        [&self.ours].into_iter().chain(&self.peer).collect()
    }

    pub fn run(&self, line: &str) {
        self.servers()
            .iter()
            .for_each(|server| server.client().run(line));
    }

    /// Times one round on both servers.
    pub fn time(&self, costs: &mut Costs, calls: Calls, numbers: Range<u64>) {
        record(costs, calls.time(&self.servers(), numbers));
    }

    /// `MEMORY USAGE` of the key: ours, and the peer's.
    pub fn memory(&self, key: &str) -> (f64, Option<f64>) {
        (
            memory_usage(&self.ours, key),
            self.peer.as_ref().map(|peer| memory_usage(peer, key)),
        )
    }
}

/// Adds a round: our cost, then the peer's if there is one.
pub fn record(costs: &mut Costs, round: Vec<f64>) {
    costs.ours.extend(round.first());
    costs.peer.extend(round.get(1));
}

pub fn memory_usage(server: &Server, key: &str) -> f64 {
    server.client().get(&format!("MEMORY USAGE {key}"))
}
