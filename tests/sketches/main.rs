//! `CF.*`, `CMS.*`, `TOPK.*` and `TDIGEST.*` through a real server.

mod cuckoo;
