//! Opening a connection that is ready for work: TLS, logging in and choosing the database.

use std::collections::HashMap;
use std::env;
use std::ffi::OsStr;

use anyhow::{Result, anyhow, bail};
use redis::{Cmd, Value, cmd, from_redis_value};

use super::connection::Connection;
use super::errors::{Outage, Refusal, Stage, failed_connection};
use super::tls::Tls;
use super::url::{Address, Url};
use crate::args::TlsArgs;

pub const PASSWORD_VARIABLE: &str = "REDISCLI_AUTH";
const SENTINEL_PASSWORD_VARIABLE: &str = "BLOOMRANGE_SENTINEL_AUTH";

pub struct Endpoint {
    pub url: Url,
    tls: Option<Tls>,
    /// The arguments of each AUTH to try, in order.
    logins: Vec<Vec<String>>,
}

/// What a server says of itself in HELLO, which needs no permission.
pub struct Greeting {
    pub is_cluster: bool,
    pub is_replica: bool,
}

impl Endpoint {
    /// `password_variable` is read before `REDISCLI_AUTH`, where the URL has no password.
    pub fn new(url: &OsStr, tls: &TlsArgs, password_variable: Option<&str>) -> Result<Self> {
        let url = Url::parse(url)?;
        let mut variables = password_variable.into_iter().chain([PASSWORD_VARIABLE]);
        let password = variables.find_map(|name| env::var(name).ok());
        Ok(Self {
            tls: url.is_tls.then(|| Tls::new(tls)).transpose()?,
            logins: logins(&url, password),
            url,
        })
    }

    pub fn open(&self, node: &Address) -> Result<(Connection, Greeting)> {
        // The environment's password goes only to a server that asks for one.
        let is_eager = self.url.user.is_some() || self.url.password.is_some();
        let mut connection = self.log_in(node, &self.logins, is_eager, PASSWORD_VARIABLE)?;
        let database = self.url.database;
        if database != 0
            && let Value::ServerError(error) =
                self.call(node, &mut connection, cmd("SELECT").arg(database))?
        {
            let refusal = Refusal::new(&error, node);
            bail!("cannot use database {database}, which the URL names: {refusal}");
        }
        let hello = self.call(node, &mut connection, cmd("HELLO").arg(2))?;
        let hello: HashMap<String, Value> = from_redis_value(hello).unwrap_or_default();
        let says = |name, word: &str| hello.get(name) == Some(&Value::BulkString(word.into()));
        if says("mode", "sentinel") {
            bail!("{node} is a Sentinel; reach its primary with redis+sentinel://HOST:PORT/NAME");
        }
        let greeting = Greeting {
            is_cluster: says("mode", "cluster"),
            is_replica: says("role", "replica"),
        };
        Ok((connection, greeting))
    }

    pub fn open_sentinel(&self, node: &Address) -> Result<Connection> {
        let own = env::var(SENTINEL_PASSWORD_VARIABLE).map(|password| [vec![password]]);
        let logins = own.as_ref().map_or(&self.logins[..], |own| own);
        self.log_in(node, logins, false, SENTINEL_PASSWORD_VARIABLE)
    }

    /// A command on a connection that is still being set up.
    pub fn call(&self, node: &Address, on: &mut Connection, command: &Cmd) -> Result<Value> {
        let reply = on.call(command);
        reply.map_err(|error| failed_connection(&error, node, self.url.is_tls))
    }

    fn log_in(
        &self,
        node: &Address,
        logins: &[Vec<String>],
        is_eager: bool,
        variable: &str,
    ) -> Result<Connection> {
        let mut connection = Connection::open(node, self.tls.as_ref())
            .map_err(|error| failed_connection(&error, node, self.url.is_tls))?;
        let is_asked = match self.call(node, &mut connection, &cmd("PING"))? {
            Value::ServerError(error) => match Refusal::new(&error, node) {
                refusal if refusal.code == "DENIED" => return Err(anyhow!("{refusal}")),
                refusal if refusal.text.starts_with("max number of clients") => {
                    return Err(Outage::new(Stage::Connecting, refusal.to_string()).into());
                }
                // Any other refusal shows a live server, and comes again if it matters.
                refusal => refusal.code == "NOAUTH",
            },
            _ => false,
        };
        if !is_asked && !is_eager {
            return Ok(connection);
        }
        for login in logins {
            // A refusal is not shown: an unknown command's error repeats its arguments.
            if self.call(node, &mut connection, cmd("AUTH").arg(login))? == Value::Okay {
                return Ok(connection);
            }
        }
        match logins {
            [] => bail!("{node} needs a password; set {variable}, or put it in the URL"),
            _ => bail!("{node} refused the user name or password; check the URL and {variable}"),
        }
    }
}

/// A lone word before the `@` is a password to redis-cli, and a user's name to us where the
/// environment has the password. The likelier reading is tried first.
fn logins(url: &Url, password: Option<String>) -> Vec<Vec<String>> {
    let is_tcp = matches!(url.addresses[0], Address::Tcp { .. });
    match (url.user.clone(), url.password.clone(), password) {
        (Some(user), Some(password), _) => vec![vec![user, password]],
        (None, in_url, password) => Vec::from_iter(in_url.or(password).map(|it| vec![it])),
        (Some(user), None, password) if !is_tcp => vec![vec![user, password.unwrap_or_default()]],
        (Some(word), None, Some(password)) => vec![vec![word.clone(), password], vec![word]],
        (Some(word), None, None) => vec![vec![word.clone()], vec![word, String::new()]],
    }
}
