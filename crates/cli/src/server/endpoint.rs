//! A server's URL and credentials, and opening connections with them.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use redis::{
    Client, ClientTlsConfig, Connection, ConnectionAddr, ConnectionInfo, IntoConnectionInfo,
    ProtocolVersion, RedisResult, TlsCertificates,
};

use crate::args::Tls;
use crate::show::{argument, escaped};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const REPLY_TIMEOUT: Duration = Duration::from_secs(120);

/// Has no `Debug`, since it holds a password.
pub struct Endpoint {
    info: ConnectionInfo,
    certificates: Option<TlsCertificates>,
    /// The environment's password, which goes only to a server that asks for one.
    password: Option<String>,
}

impl Endpoint {
    /// `password_variables` are tried in order where the URL has no password.
    pub fn new(url: &OsStr, tls: &Tls, password_variables: &[&str]) -> Result<Self> {
        // Neither the URL nor the parser's complaint is repeated: a password may be anywhere in it.
        let invalid = || {
            anyhow!(
                "the server's URL is not valid; write redis://[user:password@]host[:port][/db], \
                 rediss://... or unix:///path, with a password's punctuation percent-encoded"
            )
        };
        let url = url.to_str().and_then(redis::parse_redis_url);
        // With an unencoded '/', '?' or '#' in a password, its start would pass for the port.
        let stray_at = url.as_ref().is_some_and(|url| {
            let after_host = [Some(url.path()), url.query(), url.fragment()];
            url.has_host() && after_host.iter().flatten().any(|part| part.contains('@'))
        });
        let info = url.filter(|_| !stray_at).ok_or_else(invalid)?;
        let info = info.into_connection_info().map_err(|_| invalid())?;
        let settings = info.redis_settings().clone().set_skip_set_lib_name();
        let is_tls = matches!(info.addr(), ConnectionAddr::TcpTls { .. });
        Ok(Self {
            info: info.set_redis_settings(settings.set_protocol(ProtocolVersion::RESP2)),
            certificates: is_tls.then(|| certificates(tls)).transpose()?,
            password: password_variables
                .iter()
                .find_map(|name| env::var(name).ok()),
        })
    }

    pub fn address(&self) -> &ConnectionAddr {
        self.info.addr()
    }

    /// The address of another node of the cluster. `from` named it as `host:port`.
    pub fn node(&self, from: &ConnectionAddr, named: &str) -> Result<ConnectionAddr> {
        let (host, port) = named.rsplit_once(':').unwrap_or_default();
        let port = port.parse().with_context(|| escaped(named))?;
        let host = match (host.trim_matches(['[', ']']), from) {
            ("", ConnectionAddr::Tcp(same, _) | ConnectionAddr::TcpTls { host: same, .. }) => same,
            (host, _) => host,
        };
        ensure!(
            !matches!(host, "" | "?"),
            "the cluster does not give the address of the node on port {port}"
        );
        Ok(match self.certificates {
            None => ConnectionAddr::Tcp(host.to_owned(), port),
            Some(_) => ConnectionAddr::TcpTls {
                host: host.to_owned(),
                port,
                insecure: false,
                tls_params: None,
            },
        })
    }

    pub fn open(&self, address: &ConnectionAddr) -> RedisResult<Connection> {
        let settings = self.info.redis_settings();
        let password = self
            .password
            .as_ref()
            .filter(|_| settings.password().is_none());
        if settings.username().is_none() || settings.password().is_some() {
            return match (self.open_as(address, None), password) {
                (Err(error), Some(password)) if asks_for_password(&error) => {
                    self.open_as(address, Some(password))
                }
                (outcome, _) => outcome,
            };
        }
        // Without any password the name would be dropped, and the default user would do the work.
        self.open_as(address, Some(password.map_or("", String::as_str)))
    }

    fn open_as(&self, address: &ConnectionAddr, password: Option<&str>) -> RedisResult<Connection> {
        let mut info = self.info.clone().set_addr(address.clone());
        if let Some(password) = password {
            let settings = info.redis_settings().clone().set_password(password);
            info = info.set_redis_settings(settings);
        }
        let client = match &self.certificates {
            Some(certificates) => Client::build_with_tls(info, certificates.clone())?,
            None => Client::open(info)?,
        };
        let mut connection = client.get_connection_with_timeout(CONNECT_TIMEOUT)?;
        connection.set_read_timeout(Some(CONNECT_TIMEOUT))?;
        match redis::cmd("PING").exec(&mut connection) {
            // Any other refusal shows a live server, and comes again if it matters.
            Err(error) if error.code().is_none() || asks_for_password(&error) => return Err(error),
            _ => connection.set_read_timeout(Some(REPLY_TIMEOUT))?,
        }
        connection.set_write_timeout(Some(REPLY_TIMEOUT))?;
        Ok(connection)
    }
}

pub fn asks_for_password(error: &redis::RedisError) -> bool {
    // A refused SELECT carries the server's reply only as text.
    error.code() == Some("NOAUTH") || error.to_string().contains("Authentication required")
}

fn certificates(tls: &Tls) -> Result<TlsCertificates> {
    let read = |path: &Option<PathBuf>| {
        let read = |path: &PathBuf| {
            let name = argument(path.as_os_str().as_encoded_bytes());
            fs::read(path).with_context(|| format!("cannot read {name}"))
        };
        path.as_ref().map(read).transpose()
    };
    let client = read(&tls.cert)?.zip(read(&tls.key)?);
    Ok(TlsCertificates {
        client_tls: client.map(|(client_cert, client_key)| ClientTlsConfig {
            client_cert,
            client_key,
        }),
        root_cert: read(&tls.cacert)?,
    })
}
