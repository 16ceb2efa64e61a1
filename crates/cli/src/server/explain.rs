//! The server's and the network's errors, with what to do about them.

use anyhow::{Error, anyhow};
use redis::{ConnectionAddr, ErrorKind, RedisError};

use super::endpoint::asks_for_password;
use crate::show::escaped;

pub fn failed_connection(error: &RedisError, address: &ConnectionAddr) -> Error {
    let is_tls = matches!(address, ConnectionAddr::TcpTls { .. });
    let address = escaped(address.to_string());
    // The server's reply to AUTH is left out: an unknown command's error repeats its arguments.
    if error.kind() == ErrorKind::AuthenticationFailed {
        return anyhow!(
            "{address} refused the user name or password; check the URL and REDISCLI_AUTH"
        );
    }
    if asks_for_password(error) {
        return anyhow!("{address} needs a password; set REDISCLI_AUTH, or put it in the URL");
    }
    let cause = escaped(error.to_string());
    let advice = if cause.contains("CertificateRequired") {
        "it wants a client certificate; pass --cert and --key"
    } else if cause.contains("certificate") {
        "check the host name, and pass the authority's certificate with --cacert"
    } else if error.is_connection_refusal() {
        "start the server, or name another with -u"
    } else if is_tls {
        "if it does not use TLS, write redis://"
    } else {
        "check the URL; for TLS, write rediss://"
    };
    anyhow!("cannot connect to {address} ({cause}); {advice}")
}

pub fn failed_command(error: &RedisError, address: &ConnectionAddr) -> Error {
    let address = escaped(address.to_string());
    let Some(code) = error.code() else {
        return anyhow!(
            "lost the connection to {address}: {}",
            escaped(error.to_string())
        );
    };
    let reply = escaped(error.detail().unwrap_or_default());
    if let Some(rest) = reply.strip_prefix("unknown command ") {
        let command = rest.split([',', ' ']).next().unwrap_or_default();
        let advice = match command.contains('.') {
            true => "; load the module there, with `loadmodule libbloomrange.so` in redis.conf",
            false => "",
        };
        return anyhow!("{address} has no command {command}{advice}");
    }
    let advice = match code {
        "NOPERM" => "; docs/command-line.md lists what the user must be allowed",
        "READONLY" => "; name the primary with -u",
        "OOM" => "; free some memory there, or raise maxmemory",
        _ => "",
    };
    let reply = Refusal {
        text: reply.trim_end_matches('.').to_owned(),
        advice,
    };
    Error::new(reply).context(format!("{address} answered {}", escaped(code)))
}

/// An error reply, without its code.
#[derive(Debug)]
pub struct Refusal {
    pub text: String,
    advice: &'static str,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}{}", self.text, self.advice)
    }
}

impl std::error::Error for Refusal {}
