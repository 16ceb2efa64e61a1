//! How often and how long a request is tried.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Error;

use crate::output::message;

/// How long to wait for a slot that is moving, a cluster that is down, or a server that is loading.
const PATIENCE: Duration = Duration::from_secs(30);
/// By default, Sentinel takes 30 seconds to give a primary up, and then holds an election.
const FAILOVER_PATIENCE: Duration = Duration::from_secs(90);
const PAUSE: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Retries {
    count: u32,
    waited: Duration,
    last: Option<Instant>,
}

impl Retries {
    /// Whether to try again. The first two tries, enough for MOVED and then ASK, do not wait.
    pub fn another(&mut self) -> bool {
        self.within(PATIENCE)
    }

    pub fn is_first(&self) -> bool {
        self.count == 0
    }

    pub fn after_outage(&mut self, error: &Error) -> bool {
        if self.count == 10 {
            // The advice after the cause is for a command that has given up.
            let text = error.to_string();
            let cause = text.split("; ").next().unwrap_or_default();
            message(format_args!("Waiting for a failover: {cause}"));
        }
        self.within(FAILOVER_PATIENCE)
    }

    fn within(&mut self, patience: Duration) -> bool {
        self.count += 1;
        if self.count > 2 {
            sleep(PAUSE);
        }
        // One long gap is more likely a process that Ctrl-Z stopped.
        let gap = self.last.replace(Instant::now()).map(|it| it.elapsed());
        self.waited += gap.unwrap_or_default().min(patience / 3);
        self.waited < patience
    }
}
