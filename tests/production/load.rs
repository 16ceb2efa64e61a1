//! A client that writes in the background, and remembers what was acknowledged.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread::{self, JoinHandle};

use bloomrange_testkit::wait_until;
use redis::{Cmd, ConnectionLike, RedisResult, Value};

use crate::support::{Words, items, plain, words};

const ITEMS_A_STEP: u64 = 20;
const STEPS_A_DAY: u64 = 200;

/// The command of a step, and one that finds all that it wrote. Keys are split by region and day.
fn step(regions: &[&str], number: u64) -> (Words, Words) {
    let region = regions[(number / 5) as usize % regions.len()];
    let key = format!("{{{region}}}:{}:{}", number / STEPS_A_DAY, number % 5);
    let items = items(number * ITEMS_A_STEP..(number + 1) * ITEMS_A_STEP);
    let write = match number % 5 {
        0 => words(&format!("BF.MADD {key}"), &items),
        1 => words(&format!("BF.BULKADD {key} LINES"), [items.join("\n")]),
        2 => words(&format!("BF.INSERT {key} CAPACITY 10 ITEMS"), &items),
        3 => words(&format!("BF.INSERT {key} WINDOW 3600 ITEMS"), &items),
        _ => {
            let address = Ipv4Addr::from(number as u32);
            return (
                plain(&format!(
                    "IPRANGE.SET {key} {address} EX 3600 FIELDS seen 1"
                )),
                plain(&format!("IPRANGE.GET {key} {address} FIELDS seen")),
            );
        }
    };
    (write, words(&format!("BF.MEXISTS {key}"), &items))
}

pub struct Load {
    regions: &'static [&'static str],
    steps: Arc<AtomicU64>,
    stop: Arc<AtomicBool>,
    thread: JoinHandle<RedisResult<()>>,
}

/// Steps that the server acknowledged.
pub struct Ledger {
    regions: &'static [&'static str],
    steps: u64,
}

impl Load {
    /// It goes on until it is stopped or a command fails.
    pub fn start(
        mut connection: impl ConnectionLike + Send + 'static,
        regions: &'static [&'static str],
    ) -> Self {
        let (steps, stop) = (
            Arc::new(AtomicU64::new(0)),
            Arc::new(AtomicBool::new(false)),
        );
        let (done, stopped) = (steps.clone(), stop.clone());
        let thread = thread::spawn(move || {
            while !stopped.load(SeqCst) {
                let (write, _) = step(regions, done.load(SeqCst));
                Cmd::new().arg(write).query::<Value>(&mut connection)?;
                done.fetch_add(1, SeqCst);
                // Leaves the processor to the servers, and keeps the data small.
                thread::sleep(std::time::Duration::from_micros(300));
            }
            Ok(())
        });
        let load = Self {
            regions,
            steps,
            stop,
            thread,
        };
        load.await_a_day();
        load
    }

    /// Waits until keys of every kind have been created and have grown.
    pub fn await_a_day(&self) {
        let goal = self.steps.load(SeqCst) + STEPS_A_DAY;
        wait_until("the load goes on", || {
            self.steps.load(SeqCst) >= goal || self.thread.is_finished()
        });
    }

    #[track_caller]
    pub fn stop(self) -> Ledger {
        self.stop.store(true, SeqCst);
        let (ledger, outcome) = self.join();
        outcome.unwrap();
        ledger
    }

    /// Waits for the error that ends it.
    #[track_caller]
    pub fn await_failure(self) -> (Ledger, redis::RedisError) {
        wait_until("the load fails", || self.thread.is_finished());
        let (ledger, outcome) = self.join();
        (ledger, outcome.unwrap_err())
    }

    fn join(self) -> (Ledger, RedisResult<()>) {
        let outcome = self.thread.join().unwrap();
        let (regions, steps) = (self.regions, self.steps.load(SeqCst));
        (Ledger { regions, steps }, outcome)
    }
}

impl Ledger {
    #[track_caller]
    pub fn assert_kept(&self, connection: &mut impl ConnectionLike) {
        assert!(self.steps >= STEPS_A_DAY);
        for number in 0..self.steps {
            let (_, read) = step(self.regions, number);
            let found: Vec<bool> = Cmd::new().arg(read).query(connection).unwrap();
            assert!(
                !found.is_empty() && !found.contains(&false),
                "step {number} of {} is lost",
                self.steps
            );
        }
    }
}
