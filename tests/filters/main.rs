//! The `BF.*` commands through a real server.

mod bad_input;
mod bulk;
mod chunks;
mod classic_replay;
mod keys;
mod live_redisbloom;
mod options;
mod recordings;
mod settings;
mod support;
mod whole_filters;
mod windows;
