//! The call in progress: who sent it, and when.

use std::ffi::{CStr, c_int};
use std::ptr::null_mut;
use std::sync::OnceLock;

use redis_module::raw::{self, RedisModuleCtx};

type MustObeyClient = unsafe extern "C" fn(*mut RedisModuleCtx) -> c_int;

pub struct Context(pub(super) *mut RedisModuleCtx);

impl Context {
    /// Unix milliseconds. Read it once a command.
    pub fn now(&self) -> u64 {
        // SAFETY: takes no arguments.
        u64::try_from(unsafe { api!(RedisModule_Milliseconds)() }).unwrap_or(0)
    }

    /// Whether the command comes from a primary, an AOF or a slot migration. It has already
    /// happened, so no limit or clock may refuse it. Costly: never ask per item.
    pub fn is_replayed(&self) -> bool {
        static MUST_OBEY: OnceLock<Option<MustObeyClient>> = OnceLock::new();
        // SAFETY: that is the function's type in Valkey's header, and the context is live.
        let obeyed = unsafe {
            MUST_OBEY
                .get_or_init(|| look_up(c"RedisModule_MustObeyClient"))
                .is_some_and(|must_obey| must_obey(self.0) != 0)
        };
        let replayed = raw::REDISMODULE_CTX_FLAGS_REPLICATED | raw::REDISMODULE_CTX_FLAGS_LOADING;
        obeyed || self.flags() & replayed != 0
    }

    /// Whether this server follows a primary. Costly: never ask per item.
    pub fn is_replica(&self) -> bool {
        self.flags() & raw::REDISMODULE_CTX_FLAGS_SLAVE != 0
    }

    /// Always false on Redis 6.2, where modules cannot send RESP3's types.
    pub fn speaks_resp3(&self) -> bool {
        self.flags() & raw::REDISMODULE_CTX_FLAGS_RESP3 != 0
    }

    pub(super) fn flags(&self) -> u32 {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_GetContextFlags)(self.0) }.cast_unsigned()
    }
}

/// A function that the bindings lack, if this server has it.
///
/// # Safety
/// `F` is that function's pointer type.
pub(super) unsafe fn look_up<F>(name: &CStr) -> Option<F> {
    let mut address: *mut () = null_mut();
    // SAFETY: the server writes one pointer, or nothing.
    unsafe {
        api!(RedisModule_GetApi)(name.as_ptr(), (&raw mut address).cast());
        (!address.is_null()).then(|| std::mem::transmute_copy(&address))
    }
}
