//! `CF.*`, `CMS.*`, `TOPK.*` and `TDIGEST.*` through a real server.

mod cuckoo;
#[path = "../shared/recorded.rs"]
mod recorded;
mod recordings;
