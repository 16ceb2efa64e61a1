//! A connection to each node. Requests are sent at any time, and their replies taken in any order.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::time::{Duration, Instant};

use anyhow::Result;
use redis::{Value, cmd};

use super::connection::{CONNECT_TIMEOUT, Connection};
use super::endpoint::Endpoint;
use super::errors::{Outage, Refusal, Stage};
use super::request::Request;
use super::url::Address;

const REPLY_TIMEOUT: Duration = Duration::from_secs(120);

/// The least that a server's `timeout` for idle clients can be.
const SHORTEST_IDLE_TIMEOUT: Duration = Duration::from_secs(1);

/// Stands for a request that was sent, until its reply is taken.
pub struct Ticket {
    number: u64,
    pub(super) node: Address,
}

pub struct Link {
    pub node: Address,
    connection: Connection,
    /// Each unanswered ticket, with the count of replies that make up its answer.
    awaited: VecDeque<(u64, usize)>,
    last_sent: Instant,
    /// How many replicas the node had when it was last asked.
    pub replicas: u64,
    /// Whether it took writes that its replicas have not confirmed.
    pub has_unconfirmed: bool,
}

pub struct Pool {
    pub endpoint: Endpoint,
    pub links: Vec<Link>,
    pub is_cluster: bool,
    /// Requests to these fail at once, so that a dead node costs one timeout and not one each.
    pub failed: Vec<(Address, Outage)>,
    /// How many connections have been lost.
    pub losses: u64,
    /// Whether one of them had unconfirmed writes.
    pub has_doubtful_writes: bool,
    arrived: HashMap<u64, Result<Value>>,
    tickets: u64,
}

impl Pool {
    pub fn new(endpoint: Endpoint) -> Self {
        Self {
            endpoint,
            links: Vec::new(),
            is_cluster: false,
            failed: Vec::new(),
            losses: 0,
            has_doubtful_writes: false,
            arrived: HashMap::new(),
            tickets: 0,
        }
    }

    pub fn can_fail_over(&self) -> bool {
        self.is_cluster || self.endpoint.url.primary_name.is_some()
    }

    /// A failure shows when the reply is taken. `asking` is for a slot that the node is importing.
    pub fn send(&mut self, node: &Address, asking: bool, request: &Request) -> Ticket {
        self.tickets += 1;
        let (number, can_fail_over) = (self.tickets, self.can_fail_over());
        match self.link(node) {
            Err(error) => drop(self.arrived.insert(number, Err(error))),
            Ok(link) => {
                let replies = request.replies + usize::from(asking);
                link.awaited.push_back((number, replies));
                link.has_unconfirmed |= request.writes && can_fail_over;
                link.last_sent = Instant::now();
                let prefix: &[u8] = if asking {
                    b"*1\r\n$6\r\nASKING\r\n"
                } else {
                    b""
                };
                let written = link.connection.write(prefix);
                if let Err(error) = written.and_then(|()| link.connection.write(&request.bytes)) {
                    self.close(node, Outage::lost(Stage::UnderWay, node, &error));
                }
            }
        }
        let node = node.clone();
        Ticket { number, node }
    }

    /// The request's last reply, or a [`Refusal`] for the first that is an error.
    pub fn receive(&mut self, Ticket { number, node }: Ticket) -> Result<Value> {
        loop {
            if let Some(reply) = self.arrived.remove(&number) {
                return reply;
            }
            let link = self.links.iter_mut().find(|link| link.node == node);
            match link.expect("closing a link answers its tickets").read() {
                Ok((number, reply)) => drop(self.arrived.insert(number, reply)),
                Err(error) => self.close(&node, Outage::lost(Stage::UnderWay, &node, &error)),
            }
        }
    }

    pub fn call(&mut self, node: &Address, request: &Request) -> Result<Value> {
        let ticket = self.send(node, false, request);
        self.receive(ticket)
    }

    /// Gives up a node's connection, and fails all that it has not answered.
    pub fn close(&mut self, node: &Address, mut outage: Outage) {
        for link in self.links.extract_if(.., |link| link.node == *node) {
            self.losses += 1;
            self.has_doubtful_writes |= link.has_unconfirmed;
            for (number, _) in link.awaited {
                self.arrived.insert(number, Err(outage.clone().into()));
            }
        }
        // Later requests are never sent.
        outage.stage = Stage::Idle;
        self.failed.push((node.clone(), outage));
    }

    /// The node's connection, opened if need be.
    pub fn link(&mut self, node: &Address) -> Result<&mut Link> {
        let place = self.links.iter().position(|link| link.node == *node);
        if let Some(Err(error)) = place.map(|place| self.links[place].check_if_idle()) {
            self.close(node, Outage::lost(Stage::Idle, node, &error));
        }
        if let Some((_, outage)) = self.failed.iter().find(|(failed, _)| failed == node) {
            return Err(outage.clone().into());
        }
        if let Some(place) = place {
            return Ok(&mut self.links[place]);
        }
        let link = self.open(node).inspect_err(|error| {
            let outage = error.downcast_ref::<Outage>().cloned();
            self.failed.extend(outage.map(|it| (node.clone(), it)));
        })?;
        Ok(self.links.push_mut(link))
    }

    fn open(&mut self, node: &Address) -> Result<Link> {
        let (mut connection, greeting) = self.endpoint.open(node)?;
        self.is_cluster |= greeting.is_cluster;
        if greeting.is_replica && self.endpoint.url.primary_name.is_some() {
            let message = format!("the Sentinels name {node} as the primary, but it is a replica");
            return Err(Outage::new(Stage::Connecting, message).into());
        }
        let replicas = match self.can_fail_over() {
            true => count_replicas(&self.endpoint.call(node, &mut connection, &cmd("ROLE"))?),
            false => 0,
        };
        connection.set_timeout(REPLY_TIMEOUT)?;
        Ok(Link {
            node: node.clone(),
            connection,
            awaited: VecDeque::new(),
            last_sent: Instant::now(),
            replicas,
            has_unconfirmed: false,
        })
    }
}

impl Link {
    fn read(&mut self) -> io::Result<(u64, Result<Value>)> {
        let (number, replies) = self.awaited[0];
        let mut outcome = Ok(Value::Nil);
        for _ in 0..replies {
            outcome = match (outcome, self.connection.read()?) {
                (Ok(_), Value::ServerError(error)) => Err(Refusal::new(&error, &self.node).into()),
                (outcome, reply) => outcome.map(|_| reply),
            };
        }
        self.awaited.pop_front();
        Ok((number, outcome))
    }

    /// The server may have closed an idle connection. A write must not be what finds that out,
    /// since nobody could then say whether it ran.
    fn check_if_idle(&mut self) -> io::Result<()> {
        if self.awaited.is_empty() && self.last_sent.elapsed() >= SHORTEST_IDLE_TIMEOUT {
            self.connection.set_timeout(CONNECT_TIMEOUT)?;
            self.connection.call(&cmd("PING"))?;
            self.connection.set_timeout(REPLY_TIMEOUT)?;
        }
        Ok(())
    }
}

/// From the reply to ROLE. A refusal counts as none.
pub fn count_replicas(role: &Value) -> u64 {
    match role.as_sequence() {
        Some([_, _, Value::Array(replicas)]) => replicas.len() as u64,
        _ => 0,
    }
}
