//! Requests that get their answer through redirects, passing refusals and failovers.

use std::ffi::OsStr;

use anyhow::{Error, Result, anyhow};
use redis::{Cmd, FromRedisValue, Value, cmd};

use super::endpoint::Endpoint;
use super::errors::{Outage, Refusal, Stage, refusal};
use super::pool::{Pool, Ticket};
use super::request::Request;
use super::retries::Retries;
use super::routes::{Routes, named_node};
use super::url::Address;
use crate::args::{ConnectionArgs, TlsArgs};

pub struct Server {
    pub(super) pool: Pool,
    pub(super) routes: Routes,
    /// Where the last request that was answered went, and whether an ASK sent it there.
    pub(super) last_route: (Address, bool),
}

pub struct Reply {
    pub value: Result<Value>,
    /// Whether the request may have run once before, on a connection that was lost.
    pub is_repeat: bool,
}

impl Server {
    pub fn open(args: &ConnectionArgs) -> Result<Self> {
        Self::connect(&args.url, &args.tls, None)
    }

    pub fn connect(url: &OsStr, tls: &TlsArgs, password_variable: Option<&str>) -> Result<Self> {
        let mut pool = Pool::new(Endpoint::new(url, tls, password_variable)?);
        let mut retries = Retries::default();
        let routes = loop {
            let error = match Routes::discover(&mut pool) {
                Ok(routes) => break routes,
                Err(error) => error,
            };
            // Only a failed primary is in this list, and not a Sentinel that is out of reach.
            if !pool.can_fail_over() || pool.failed.is_empty() || !retries.after_outage(&error) {
                return Err(error);
            }
            pool.failed.clear();
        };
        Ok(Self {
            last_route: (routes.node(0).clone(), false),
            pool,
            routes,
        })
    }

    /// Runs a command that changes nothing.
    pub fn call<T: FromRedisValue>(&mut self, command: &Cmd) -> Result<T> {
        self.run(&Request::read(command))
    }

    pub fn run<T: FromRedisValue>(&mut self, request: &Request) -> Result<T> {
        let ticket = self.send(request);
        let reply = self.receive(ticket, request).value?;
        self.convert(reply)
    }

    /// Sends every request before it reads a reply, so that all their nodes work at once.
    pub fn run_all(&mut self, requests: &[Request]) -> Result<Vec<Reply>> {
        let tickets = self.send_all(requests);
        self.receive_all(tickets, requests)
    }

    /// Starts a request, so that the caller can work until it takes the reply.
    pub fn send(&mut self, request: &Request) -> Ticket {
        let node = self.routes.node(request.slot);
        self.pool.send(node, false, request)
    }

    pub fn send_all(&mut self, requests: &[Request]) -> Vec<Ticket> {
        requests.iter().map(|request| self.send(request)).collect()
    }

    /// The reply to a request that was sent, from wherever its key now is.
    pub fn receive(&mut self, mut ticket: Ticket, request: &Request) -> Reply {
        let (mut retries, mut asking, mut is_repeat) = (Retries::default(), false, false);
        let value = loop {
            self.last_route = (ticket.node.clone(), asking);
            let error = match self.pool.receive(ticket) {
                Ok(value) => break Ok(value),
                Err(error) => error,
            };
            let outage = error.downcast_ref::<Outage>();
            is_repeat |= outage.is_some_and(|outage| outage.stage == Stage::UnderWay);
            match self.prepare_retry(error, request, &mut retries) {
                Err(error) => break Err(error),
                Ok(asked) => {
                    asking = asked.is_some();
                    let node = asked.as_ref().unwrap_or(self.routes.node(request.slot));
                    ticket = self.pool.send(node, asking, request);
                }
            }
        };
        Reply { value, is_repeat }
    }

    /// A refusal stays in its request's place. Any other failure is that of the whole.
    pub fn receive_all(
        &mut self,
        tickets: Vec<Ticket>,
        requests: &[Request],
    ) -> Result<Vec<Reply>> {
        let receive = |(ticket, request)| match self.receive(ticket, request) {
            Reply {
                value: Err(error), ..
            } if refusal(&error).is_none() => Err(error),
            reply => Ok(reply),
        };
        tickets.into_iter().zip(requests).map(receive).collect()
    }

    /// An error anywhere in the reply, as in a transaction's, is the result.
    pub fn convert<T: FromRedisValue>(&self, reply: Value) -> Result<T> {
        if let Some(error) = self.error_within(&reply) {
            return Err(error.into());
        }
        T::from_redis_value(reply).map_err(|_| self.unexpected_reply())
    }

    pub fn error_within(&self, reply: &Value) -> Option<Refusal> {
        match reply {
            Value::ServerError(error) => Some(Refusal::new(error, &self.last_route.0)),
            Value::Array(elements) => elements.iter().find_map(|it| self.error_within(it)),
            _ => None,
        }
    }

    pub fn unexpected_reply(&self) -> Error {
        anyhow!("{} gave a reply of an unexpected shape", self.last_route.0)
    }

    pub fn can_fail_over(&self) -> bool {
        self.pool.can_fail_over()
    }

    /// Follows a redirect, or waits out a passing refusal or a failover. Returns the node that an
    /// ASK names, or the error if it is final.
    pub(super) fn prepare_retry(
        &mut self,
        error: Error,
        request: &Request,
        retries: &mut Retries,
    ) -> Result<Option<Address>> {
        let from = self.last_route.0.clone();
        let target = |it: &Refusal| named_node(&from, it.text.rsplit(' ').next().unwrap_or(""));
        let (mut asked, stage) = (None, error.downcast_ref::<Outage>().map(|it| it.stage));
        let goes_on = match (refusal(&error).map(|it| (it.code.as_str(), it)), stage) {
            (Some(("ASK", redirect)), _) => {
                asked = Some(target(redirect)?);
                retries.another()
            }
            (Some(("MOVED", redirect)), _) => {
                self.routes.learn(request.slot, target(redirect)?);
                retries.another()
            }
            (Some(("TRYAGAIN" | "CLUSTERDOWN" | "LOADING", _)), _) => retries.another(),
            (Some(("READONLY", _)), _) if self.can_fail_over() => {
                self.give_up(&from);
                retries.after_outage(&error)
            }
            (Some((_, refusal)), _) => match refusal.unknown_command() {
                Some(name) if name.contains('.') => {
                    return Err(anyhow!("{refusal}; {}", self.why_unknown(&from, name)));
                }
                _ => false,
            },
            (None, Some(_)) if self.can_fail_over() => retries.after_outage(&error),
            (None, Some(Stage::Idle)) => retries.another(),
            (None, Some(Stage::UnderWay)) => {
                !request.writes && retries.is_first() && retries.another()
            }
            (None, _) => false,
        };
        if !goes_on {
            return Err(error);
        }
        if !self.pool.failed.is_empty() {
            self.routes.refresh(&mut self.pool);
            self.pool.failed.clear();
        }
        Ok(asked)
    }

    pub(super) fn give_up(&mut self, node: &Address) {
        // What it has not answered yet may still have run.
        let outage = Outage::new(Stage::UnderWay, format!("{node} is no longer the primary"));
        self.pool.close(node, outage);
    }

    /// What to do about a module's command that the node lacks.
    fn why_unknown(&mut self, node: &Address, name: &str) -> &'static str {
        let mut question = cmd("COMMAND");
        question.arg(&["INFO", "IPRANGE.GET", "BF.ADD", "BF.BULKADD"]);
        let reply = self.pool.call(node, &Request::read(&question));
        let known = reply.as_ref().ok().and_then(Value::as_sequence);
        let has = |index| known.is_some_and(|known| known.get(index) != Some(&Value::Nil));
        match (has(0), has(1), has(2)) {
            (true, _, ours) if ours || name.starts_with("IPRANGE.") => {
                "the module there is older than this command; upgrade it"
            }
            (true, ..) => "the module there runs with `bf-commands no`, and so has only IP tables",
            (false, true, _) if !name.starts_with("IPRANGE.") => {
                "its filters are another module's; load libbloomrange.so in that one's place"
            }
            _ => "load the module there, with `loadmodule libbloomrange.so` in redis.conf",
        }
    }
}
