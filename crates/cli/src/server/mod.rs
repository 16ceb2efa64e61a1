//! Talking to one server, a Sentinel's primary or a cluster.
//!
//! Each layer uses those before it: `url` and `tls`, `connection` (the wire), `endpoint` (logging
//! in), `pool` (replies by ticket), `routes` (which node has a key), `client` (retries), `failover`, and then
//! `keys`, `identity`, `room` and `staging`, which know the module's commands.

mod client;
mod connection;
mod endpoint;
mod errors;
mod failover;
mod identity;
mod keys;
mod pool;
mod request;
mod retries;
mod room;
mod routes;
mod staging;
mod tls;
mod url;

pub use client::{Reply, Server};
pub use errors::{Refusal, refusal};
pub use keys::{FILTER, Info, TABLE, TableInfo, command_for};
pub use pool::Ticket;
pub use request::Request;
pub use room::{Need, NoRoom};
pub use staging::{Staged, is_staged};
