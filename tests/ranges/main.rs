//! IP range tables, through a real server.

mod bulk;
mod chunks;
mod commands;
mod expiry;
mod gateway;
mod keys;
mod limits;
mod model;
mod replication;
mod support;
mod tor;
mod within;
