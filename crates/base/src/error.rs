//! Why a command or a stored value was refused.

use std::borrow::Cow;
use std::fmt::Display;

pub type Result<T = ()> = std::result::Result<T, Error>;

#[derive(Debug, PartialEq, Eq)]
pub enum Error {
    /// The server's own "wrong number of arguments" reply.
    Arity,
    WrongType,
    /// The whole error line, its `ERR` included.
    Text(Cow<'static, str>),
}

impl Error {
    /// `ERR`, and then the cause.
    pub fn because(cause: impl Display) -> Self {
        format!("ERR {cause}").into()
    }
}

impl From<&'static str> for Error {
    fn from(line: &'static str) -> Self {
        Self::Text(line.into())
    }
}

impl From<String> for Error {
    fn from(line: String) -> Self {
        Self::Text(line.into())
    }
}

/// Users' bytes, quoted, escaped and shortened, so that they stay text in an error or a log line.
pub fn quoted(bytes: &[u8]) -> String {
    const SHOWN: usize = 64;
    match bytes.split_at_checked(SHOWN) {
        Some((start, [_, ..])) => format!("'{}...'", start.escape_ascii()),
        _ => format!("'{}'", bytes.escape_ascii()),
    }
}
