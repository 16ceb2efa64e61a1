//! `CF.*`, `CMS.*`, `TOPK.*` and `TDIGEST.*` through a real server.

mod agreement;
mod count_min;
mod cuckoo;
mod live_redisbloom;
#[path = "../shared/recorded.rs"]
mod recorded;
mod recordings;
mod rolling_from_redisbloom;
mod support;
mod t_digest;
mod top_k;
