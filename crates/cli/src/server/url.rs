//! Servers' addresses, and the URLs that name them.

use std::ffi::OsStr;
use std::fmt;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result};
use bloomrange_import::show::escaped;
use percent_encoding::percent_decode_str;
use redis::{ConnectionAddr, IntoConnectionInfo};

const SENTINEL_PORT: u16 = 26_379;

#[derive(Clone, PartialEq)]
pub enum Address {
    Tcp { host: Rc<str>, port: u16 },
    Unix(Rc<Path>),
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Tcp { host, port } => write!(formatter, "{}:{port}", escaped(&**host)),
            Self::Unix(path) => formatter.write_str(&escaped(path.as_os_str().as_encoded_bytes())),
        }
    }
}

/// Has no `Debug`, since it holds a password.
pub struct Url {
    /// One server, or the Sentinels.
    pub addresses: Vec<Address>,
    /// The name under which the Sentinels know the primary.
    pub primary_name: Option<String>,
    pub is_tls: bool,
    pub database: i64,
    pub user: Option<String>,
    pub password: Option<String>,
}

impl Url {
    pub fn parse(text: &OsStr) -> Result<Self> {
        let url = text
            .to_str()
            .and_then(|text| match text.split_once("+sentinel://") {
                Some((scheme, rest)) => Self::of_sentinels(scheme, rest),
                None => Self::of_server(text, None),
            });
        // Neither the URL nor the parser's complaint is repeated: a password may be anywhere in it.
        url.context(
            "the server's URL is not valid; write redis://[user:password@]host[:port][/db], \
             rediss://..., redis+sentinel://host:port[,host:port]/name[/db] or unix:///path, \
             with a password's punctuation percent-encoded",
        )
    }

    fn of_server(text: &str, default_port: Option<u16>) -> Option<Self> {
        let mut url = redis::parse_redis_url(text)?;
        // With an unencoded '/', '?' or '#' in a password, its start would pass for the port.
        let after_host = [Some(url.path()), url.query(), url.fragment()];
        if url.has_host() && after_host.iter().flatten().any(|part| part.contains('@')) {
            return None;
        }
        let is_tls = matches!(url.scheme(), "rediss" | "valkeys");
        if url.has_host() && !url.scheme().ends_with("unix") {
            // The `redis` crate reads a TLS scheme only where it does the TLS itself.
            url.set_scheme("redis").ok()?;
            url.set_port(url.port().or(default_port)).ok()?;
        }
        let info = url.into_connection_info().ok()?;
        let address = match info.addr() {
            ConnectionAddr::Tcp(host, port) => Address::Tcp {
                host: host.as_str().into(),
                port: *port,
            },
            ConnectionAddr::Unix(path) => Address::Unix(path.as_path().into()),
            _ => return None,
        };
        let settings = info.redis_settings();
        Some(Self {
            addresses: vec![address],
            primary_name: None,
            is_tls,
            database: settings.db(),
            user: settings.username().map(str::to_owned),
            password: settings.password().map(str::to_owned),
        })
    }

    /// `rest` is `[credentials@]host[:port][,host[:port]]/name[/db]`.
    fn of_sentinels(scheme: &str, rest: &str) -> Option<Self> {
        let (authority, path) = rest.split_once('/')?;
        let (credentials, hosts) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
        let (name, database) = path.split_once('/').unwrap_or((path, ""));
        if name.is_empty() || name.contains(['@', '?', '#']) {
            return None;
        }
        let mut sentinels = hosts.split(',').map(|host| {
            let url = format!("{scheme}://{credentials}{host}/{database}");
            Self::of_server(&url, Some(SENTINEL_PORT))
        });
        let mut url = sentinels.next()??;
        for other in sentinels {
            url.addresses.extend(other?.addresses);
        }
        url.primary_name = Some(percent_decode_str(name).decode_utf8().ok()?.into());
        Some(url)
    }
}
