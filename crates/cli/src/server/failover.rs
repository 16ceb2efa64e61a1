//! Making writes outlive a failover. A primary replies before it replicates, so a replica that is
//! promoted may lack the last of them.

use anyhow::{Result, anyhow};
use redis::{Value, cmd};

use super::client::Server;
use super::errors::{Outage, refusal};
use super::pool::count_replicas;
use super::request::Request;

/// Longer than the Sentinels take to agree on a replica that they have promoted.
const CONFIRM_MILLISECONDS: u64 = 5000;
const MAX_RERUNS: usize = 3;

impl Server {
    /// Goes up whenever a primary may have changed.
    pub fn failovers(&self) -> u64 {
        self.pool.losses * u64::from(self.can_fail_over())
    }

    /// Whether a failover may have lost writes since the last [`Server::confirm_writes`].
    pub fn has_doubtful_writes(&self) -> bool {
        self.pool.has_doubtful_writes
    }

    /// Waits until the replicas have the writes so far, so that no failover can lose them. Returns
    /// false if one may have done so already, and they must be made again.
    pub fn confirm_writes(&mut self) -> bool {
        let written = self.pool.links.iter().filter(|link| link.has_unconfirmed);
        let written: Vec<_> = written.map(|it| (it.node.clone(), it.replicas)).collect();
        for (node, replicas) in written {
            let wait = Request::read(cmd("WAIT").arg(replicas).arg(CONFIRM_MILLISECONDS));
            let is_safe = match self.pool.call(&node, &wait) {
                Ok(Value::Int(count)) if count.cast_unsigned() >= replicas => true,
                // A replica that is missing has failed, or else is the new primary.
                Ok(_) => {
                    self.routes.refresh(&mut self.pool);
                    self.routes.is_primary(&node)
                }
                Err(error) => refusal(&error).is_some_and(|it| !it.text.contains("replica")),
            };
            if !is_safe {
                self.give_up(&node);
                continue;
            }
            let role = self.pool.call(&node, &Request::read(&cmd("ROLE")));
            for link in self.pool.links.iter_mut().filter(|link| link.node == node) {
                link.replicas = role.as_ref().map_or(0, count_replicas);
                link.has_unconfirmed = false;
            }
        }
        !std::mem::take(&mut self.pool.has_doubtful_writes)
    }

    /// Does the work, and does it again if a failover has spoilt it or may have undone it.
    pub fn despite_failover<T>(
        &mut self,
        mut work: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        for _ in 0..MAX_RERUNS {
            let failovers = self.failovers();
            let outcome = work(self);
            match (outcome, self.confirm_writes()) {
                (Ok(done), true) => return Ok(done),
                (Err(error), _) if self.failovers() == failovers || error.is::<Outage>() => {
                    return Err(error);
                }
                _ => {}
            }
        }
        Err(anyhow!("the primary keeps changing; run the command again"))
    }
}
