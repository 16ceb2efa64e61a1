//! Talking to one server or a cluster, one key at a time.

mod endpoint;
mod explain;
mod keys;
mod staging;

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use redis::{Cmd, Connection, ConnectionAddr, FromRedisValue, RedisError, RedisResult, Value, cmd};

pub use endpoint::Endpoint;
pub use explain::Refusal;
pub use keys::{Kind, TableInfo};
pub use staging::{Staged, is_staged};

/// How long to wait for a slot that is moving, a cluster that is electing, or a server that is loading.
const PATIENCE: Duration = Duration::from_secs(30);
const SHORTEST_IDLE_TIMEOUT: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(50);

pub struct Server {
    endpoint: Endpoint,
    connections: Vec<(ConnectionAddr, Connection)>,
    /// The node that the last MOVED named.
    home: ConnectionAddr,
    /// The node that an ASK named, for the request in hand alone.
    asked: Option<ConnectionAddr>,
}

/// Commands that are written to the server at once.
pub struct Request {
    bytes: Vec<u8>,
    replies: usize,
}

impl Request {
    pub fn one(command: &Cmd) -> Self {
        Self {
            bytes: command.get_packed_command(),
            replies: 1,
        }
    }

    /// MULTI, the commands and EXEC. Its reply is EXEC's.
    fn atomic(commands: &[&Cmd]) -> Self {
        let (multi, exec) = (cmd("MULTI"), cmd("EXEC"));
        let mut bytes = Vec::new();
        for command in [&multi].iter().chain(commands).chain(&[&exec]) {
            command.write_packed_command(&mut bytes);
        }
        let replies = commands.len() + 2;
        Self { bytes, replies }
    }
}

impl Server {
    pub fn connect(endpoint: Endpoint) -> Result<Self> {
        let mut server = Self {
            home: endpoint.address().clone(),
            endpoint,
            connections: Default::default(),
            asked: None,
        };
        server.connection()?;
        Ok(server)
    }

    pub fn call<T: FromRedisValue>(&mut self, command: &Cmd) -> Result<T> {
        let reply = self.exchange(&Request::one(command))?;
        let reply = reply
            .extract_error()
            .map_err(|error| self.explain(&error))?;
        T::from_redis_value(reply).map_err(|_| self.unexpected_reply())
    }

    fn exchange(&mut self, request: &Request) -> Result<Value> {
        self.send(request)?;
        self.receive(request)
    }

    /// Starts a request, so that the caller can work until it calls [`Server::receive`].
    pub fn send(&mut self, request: &Request) -> Result<()> {
        self.asked = None;
        self.write(request)
    }

    /// The reply to the request just sent, from wherever in a cluster its key is.
    pub fn receive(&mut self, request: &Request) -> Result<Value> {
        let mut retries = Retries::start();
        loop {
            match self.read(request)? {
                Ok(reply) => return Ok(reply),
                Err(error) => self.prepare_retry(&error, &mut retries)?,
            }
            self.write(request)?;
        }
    }

    /// Like [`Server::receive`] and then [`Server::send`], but the server starts on `next` while the
    /// reply is still being read. Only for reads, since after an error both are sent again.
    pub fn send_then_receive(&mut self, next: &Request, request: &Request) -> Result<Value> {
        self.write(next)?;
        if let Ok(reply) = self.read(request)? {
            return Ok(reply);
        }
        let _ = self.read(next)?;
        let reply = self.exchange(request)?;
        self.send(next).map(|()| reply)
    }

    /// Runs work that may outlast the server's `timeout` for idle clients, and reconnects if it did.
    pub fn idle_during<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let outcome = work();
        if started.elapsed() > SHORTEST_IDLE_TIMEOUT {
            self.connections.retain_mut(|(_, connection)| {
                let reply = cmd("PING").exec(connection);
                !reply.is_err_and(|error| error.code().is_none())
            });
        }
        outcome
    }

    pub fn unexpected_reply(&self) -> anyhow::Error {
        anyhow!("{} gave a reply of an unexpected shape", self.node())
    }

    fn node(&self) -> &ConnectionAddr {
        self.asked.as_ref().unwrap_or(&self.home)
    }

    fn connection(&mut self) -> Result<&mut Connection> {
        let node = self.node();
        if let Some(open) = self.connections.iter().position(|(to, _)| to == node) {
            return Ok(&mut self.connections[open].1);
        }
        let opened = self.endpoint.open(node);
        let opened = opened.map_err(|error| explain::failed_connection(&error, node))?;
        let node = node.clone();
        Ok(&mut self.connections.push_mut((node, opened)).1)
    }

    fn write(&mut self, request: &Request) -> Result<()> {
        let asking = self.asked.is_some();
        let connection = self.connection()?;
        let mut written = Ok(());
        if asking {
            written = cmd("ASKING").exec(connection);
        }
        let written = written.and_then(|()| connection.send_packed_command(&request.bytes));
        written.map_err(|error| self.explain(&error))
    }

    /// The request's last reply, or the first that is an error.
    fn read(&mut self, request: &Request) -> Result<RedisResult<Value>> {
        let mut outcome = Ok(Value::Nil);
        for _ in 0..request.replies {
            let reply = self.connection()?.recv_response();
            outcome = match (outcome, reply.map_err(|error| self.explain(&error))?) {
                (Ok(_), Value::ServerError(error)) => Err(error.into()),
                (outcome, reply) => outcome.map(|_| reply),
            };
        }
        Ok(outcome)
    }

    /// Follows a redirect or waits out a passing refusal. After any of these the request has not
    /// run, so sending it again is safe. Any other error is final.
    fn prepare_retry(&mut self, error: &RedisError, retries: &mut Retries) -> Result<()> {
        match (error.code(), error.redirect_node()) {
            (Some("ASK"), Some((node, _))) => {
                self.asked = Some(self.endpoint.node(self.node(), node)?)
            }
            (_, Some((node, _))) => {
                self.home = self.endpoint.node(self.node(), node)?;
                self.asked = None;
            }
            (Some("TRYAGAIN" | "CLUSTERDOWN" | "LOADING"), _) => self.asked = None,
            _ => return Err(self.explain(error)),
        }
        match retries.another() {
            true => Ok(()),
            false => Err(self.explain(error)),
        }
    }

    fn explain(&self, error: &RedisError) -> anyhow::Error {
        explain::failed_command(error, self.node())
    }
}

struct Retries {
    started: Instant,
    count: u32,
}

impl Retries {
    fn start() -> Self {
        Self {
            started: Instant::now(),
            count: 0,
        }
    }

    /// Whether to try again. The first two tries, enough for MOVED and then ASK, do not wait.
    fn another(&mut self) -> bool {
        self.count += 1;
        if self.count > 2 {
            sleep(PAUSE);
        }
        self.count <= 2 || self.started.elapsed() < PATIENCE
    }
}
