//! A Sentinel that watches one private primary.

use crate::client::Client;
use crate::server::{Config, Server};
use crate::wait::wait_until;

pub struct Sentinel(pub Server);

impl Sentinel {
    /// What the Sentinel calls the primary.
    pub const NAME: &str = "main";

    /// Waits until it has found the replicas, and could promote any of them.
    pub fn start(primary: &Server, replicas: usize) -> Self {
        let sentinel = Self(
            Config::sentinel()
                .line(&format!(
                    "sentinel monitor {} 127.0.0.1 {} 1",
                    Self::NAME,
                    primary.port()
                ))
                .line(&format!(
                    "sentinel down-after-milliseconds {} 2000",
                    Self::NAME
                ))
                .line(&format!("sentinel failover-timeout {} 5000", Self::NAME))
                .start(),
        );
        sentinel.await_replicas(replicas);
        sentinel
    }

    pub fn client(&self) -> Client {
        self.0.client()
    }

    pub fn primary_port(&self) -> u16 {
        let reply: (String, u16) =
            (self.client()).get_with("SENTINEL GET-MASTER-ADDR-BY-NAME", Self::NAME);
        reply.1
    }

    pub fn await_replicas(&self, count: usize) {
        let mut client = self.client();
        wait_until("the Sentinel sees the replicas", || {
            let replicas: Vec<Vec<String>> = client.get_with("SENTINEL REPLICAS", Self::NAME);
            let has = |fields: &[String], pair: [&str; 2]| fields.chunks(2).any(|one| one == pair);
            let is_ready = |fields: &&Vec<String>| {
                has(fields, ["master-link-status", "ok"]) && has(fields, ["flags", "slave"])
            };
            replicas.iter().filter(is_ready).count() == count
        });
    }

    /// Has a replica promoted, and returns the new primary's port.
    pub fn fail_over(&self) -> u16 {
        let (old, mut client) = (self.primary_port(), self.client());
        wait_until("the failover begins", || {
            client
                .try_with::<()>("SENTINEL FAILOVER", Self::NAME)
                .is_ok()
        });
        wait_until("the primary changes", || self.primary_port() != old);
        self.primary_port()
    }
}
