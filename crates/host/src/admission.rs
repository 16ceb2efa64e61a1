//! The one rule that admits memory, for every type and every way in.
//!
//! The server checks `maxmemory` only before a command, which is enough for small writes. A large
//! one must fit in what is free or can be evicted, and within its family's bound on one key.

use std::marker::PhantomData;

use bloomrange_base::{Limit, NoMemory, Value};
use redis_module::raw;

use crate::call::Call;
use crate::server_info::Section;
use crate::{api, background, evictable, registry, slot_import};

/// Up to here the server's own check is enough, as it is for `SET`.
const SMALL: u64 = 64 << 10;

pub struct Admission<'a, T> {
    call: &'a Call,
    /// Says whether the write has already happened elsewhere.
    is_exempt: fn(&Call) -> bool,
    value: PhantomData<T>,
}

impl Call {
    /// What a value of this type must ask before it takes memory.
    #[inline]
    pub fn limit<T: Value>(&self) -> impl Limit {
        Admission::<T> {
            call: self,
            is_exempt: Self::is_replayed,
            value: PhantomData,
        }
    }
}

impl<'a, T: Value> Admission<'a, T> {
    /// For RDB files, `RESTORE` and `COPY`, where only the server's state shows who is asking.
    pub fn in_callback(detached: &'a Call) -> Self {
        const FOLLOWING: u32 = raw::REDISMODULE_CTX_FLAGS_LOADING
            | raw::REDISMODULE_CTX_FLAGS_ASYNC_LOADING
            | raw::REDISMODULE_CTX_FLAGS_SLAVE;
        Self {
            call: detached,
            is_exempt: |call| call.has_flag(FOLLOWING) || slot_import::is_under_way(),
            value: PhantomData,
        }
    }

    /// For a new value whose memory has been taken already.
    pub fn admit_built(&self, bytes: u64) -> Result<(), NoMemory> {
        self.check(bytes, bytes, bytes)
    }

    /// The value is to take `total` bytes. `extra` of them are new, and `counted` of those the
    /// server counts as used already.
    fn check(&self, total: u64, extra: u64, counted: u64) -> Result<(), NoMemory> {
        let max_bytes = registry::of::<T>(T::TYPES[0]).policy.max_bytes;
        let passed = max_bytes.filter(|max_bytes| total > max_bytes.get());
        if (passed.is_none() && extra <= SMALL) || !self.binds() {
            return Ok(());
        }
        let refuse = |reason| Err(NoMemory::OverLimit(reason));
        if let Some(max_bytes) = passed {
            let (name, most) = (max_bytes.name, max_bytes.get());
            return refuse(format!(
                "the key would take {total} bytes, and {name} is {most}"
            ));
        }
        if !self.call.has_flag(raw::REDISMODULE_CTX_FLAGS_MAXMEMORY) {
            return Ok(());
        }
        background::drain();
        let memory = Section::read(c"memory");
        let maxmemory = memory.number(c"maxmemory");
        let for_keys = maxmemory.saturating_sub(memory.number(c"used_memory_startup"));
        if total > for_keys {
            return refuse(format!(
                "the key would take {total} bytes, and maxmemory leaves {for_keys} for all keys"
            ));
        }
        let uncounted = memory.number(c"mem_not_counted_for_evict") + counted;
        let used = memory.number(c"used_memory").saturating_sub(uncounted);
        let policy = memory.text(c"maxmemory_policy");
        if used + extra <= maxmemory || policy.starts_with(b"allkeys") {
            return Ok(());
        }
        let evictable = match policy.starts_with(b"volatile") {
            true => evictable::volatile_bytes(self.call.lent.get()),
            false => 0,
        };
        match (maxmemory + evictable).saturating_sub(used) {
            left if extra <= left => Ok(()),
            left => refuse(format!(
                "the key needs {extra} more bytes, and {left} are left below maxmemory"
            )),
        }
    }
}

impl<T: Value> Limit for Admission<'_, T> {
    fn binds(&self) -> bool {
        !(self.is_exempt)(self.call)
    }

    fn admit(&self, held: u64, extra: u64) -> Result<(), NoMemory> {
        self.check(held.saturating_add(extra), extra, 0)
    }

    fn admit_string(&self, bytes: u64) -> Result<(), NoMemory> {
        // Redis 7.0 brought both this function and compressed strings of any length.
        if bytes <= u32::MAX.into() || api::has(c"RedisModule_TryAlloc") || !self.binds() {
            return Ok(());
        }
        Err(NoMemory::OverLimit(format!(
            "an array of {bytes} bytes is needed, and Redis 6.2 cannot load one of 4 GiB again"
        )))
    }
}
