//! `COPY` for a replica that runs RedisBloom, which cannot copy its keys.

use std::ffi::c_int;

use bloomrange_base::{Value, dump};
use redis_module::raw;

use crate::call::Call;
use crate::change::{Replay, Write};
use crate::key::Key;
use crate::registry;
use crate::string::{Arg, Part};

/// A key's database and name.
pub type Place = (c_int, Arg);

/// Queues a `RESTORE` of the copy ahead of the `COPY`, which then has nothing left to do there.
pub fn replicate<T: Value>(value: &T, from: Place, to: Place) {
    let (stored, call) = (value.stored_type(), Call::detached());
    let is_needed = registry::of::<T>(stored)
        .policy
        .may_have_redisbloom_replicas;
    if !(stored.is_redisblooms() && is_needed() && call.has_followers() && call.select(from.0)) {
        return;
    }
    let mode = raw::REDISMODULE_READ | raw::REDISMODULE_OPEN_KEY_NOTOUCH;
    // SAFETY: nothing changes a value while the server copies it.
    let expiry = unsafe { Key::open(&call, &from.1, mode) }.expiry();
    let (ttl, payload) = (Part::Integer(expiry.unwrap_or(0)), dump::payload(value));
    let parts = [
        ttl,
        Part::Bytes(&payload),
        Part::Items(&[b"REPLACE", b"ABSTTL"]),
    ];
    call.select(to.0);
    Write {
        call: &call,
        name: &to.1,
    }
    .replicate(Replay::Command(c"RESTORE", &parts));
}
