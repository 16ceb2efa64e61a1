//! IP range tables, through a real server.

mod chunks;
mod commands;
mod expiry;
mod keys;
mod limits;
mod replication;
mod support;
mod tor;
