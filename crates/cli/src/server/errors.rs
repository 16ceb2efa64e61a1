//! The server's and the network's errors, with what to do about them.

use std::{fmt, io};

use anyhow::{Error, anyhow};
use bloomrange_import::show::escaped;
use redis::ServerError;

use super::url::Address;

/// An error reply.
#[derive(Debug)]
pub struct Refusal {
    node: String,
    pub code: String,
    pub text: String,
}

impl Refusal {
    pub fn new(error: &ServerError, node: &Address) -> Self {
        let text = escaped(error.details().unwrap_or_default());
        Self {
            node: node.to_string(),
            code: escaped(error.code()),
            text: text.trim_end_matches('.').to_owned(),
        }
    }

    /// The command's name, if the server does not know it.
    pub fn unknown_command(&self) -> Option<&str> {
        let rest = self.text.strip_prefix("unknown command ")?;
        Some(rest.split([',', ' ']).next()?.trim_matches(['\'', '`']))
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { node, code, text } = self;
        if let Some(command) = self.unknown_command() {
            // The rest of the reply repeats the arguments.
            return write!(formatter, "{node} has no command {command}");
        }
        let advice = match code.as_str() {
            "NOPERM" => "; docs/command-line.md lists what the user must be allowed",
            "READONLY" => "; name the primary with -u",
            "OOM" => "; free some memory there, or raise maxmemory",
            _ => "",
        };
        // RedisBloom's errors have no code, so their first word passes for one.
        let colon = if code.ends_with(':') { "" } else { ":" };
        write!(formatter, "{node} answered {code}{colon} {text}{advice}")
    }
}

impl std::error::Error for Refusal {}

pub fn refusal(error: &Error) -> Option<&Refusal> {
    error.downcast_ref()
}

/// A failure of the network, or of a node, that a failover may mend.
#[derive(Clone, Debug)]
pub struct Outage {
    pub stage: Stage,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Connecting,
    /// The connection had gone before the request was sent.
    Idle,
    /// The request may have run.
    UnderWay,
}

impl Outage {
    pub fn new(stage: Stage, message: String) -> Self {
        Self { stage, message }
    }

    pub fn lost(stage: Stage, node: &Address, error: &io::Error) -> Self {
        let message = format!("lost the connection to {node}: {}", cause(error));
        Self { stage, message }
    }
}

impl fmt::Display for Outage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Outage {}

pub fn failed_connection(error: &io::Error, node: &Address, is_tls: bool) -> Error {
    use io::ErrorKind::{ConnectionRefused, InvalidData, NotFound};
    let cause = cause(error);
    let advice = if cause.contains("CertificateRequired") {
        "it wants a client certificate; pass --cert and --key"
    } else if cause.contains("not valid for") || cause.contains("UnsupportedCertVersion") {
        "give a name from its subjectAltName with --sni, or skip all checks with --insecure"
    } else if cause.contains("certificate") {
        "pass the authority's certificate with --cacert, or skip all checks with --insecure"
    } else if matches!(error.kind(), ConnectionRefused | NotFound) {
        "start the server, or name another with -u"
    } else if is_tls {
        "check the URL; if it does not use TLS, write redis://"
    } else {
        "check the URL; for TLS, write rediss://"
    };
    let message = format!("cannot connect to {node} ({cause}); {advice}");
    match error.kind() {
        InvalidData => anyhow!(message),
        _ => Outage::new(Stage::Connecting, message).into(),
    }
}

fn cause(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::WouldBlock => "timed out".to_owned(),
        _ => escaped(error.to_string()),
    }
}
