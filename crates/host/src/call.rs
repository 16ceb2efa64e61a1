//! The call in progress: who sent it, and when.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU64};

use redis_module::raw::{self, RedisModuleCtx};

use crate::api::{OK, look_up};
use crate::server_info::Section;

type MustObeyClient = unsafe extern "C" fn(*mut RedisModuleCtx) -> c_int;

/// A context with a client of its own, for callbacks that the server gives none.
static DETACHED: AtomicPtr<RedisModuleCtx> = AtomicPtr::new(null_mut());

pub struct Call {
    pub(crate) raw: *mut RedisModuleCtx,
    /// The value that is open for change, which nothing else may look at meanwhile.
    pub(crate) lent: Cell<*const c_void>,
}

impl Call {
    /// # Safety
    /// The context outlives the result.
    #[inline]
    pub(crate) unsafe fn new(raw: *mut RedisModuleCtx) -> Self {
        let lent = Cell::new(null());
        Self { raw, lent }
    }

    /// Makes [`Call::detached`] work from now on.
    pub(crate) fn keep_detached(&self) {
        // SAFETY: the context is live, and the new one is never freed.
        let detached = unsafe { api!(RedisModule_GetDetachedThreadSafeContext)(self.raw) };
        DETACHED.store(detached, Relaxed);
    }

    /// Only for the main thread. It knows the server's state, but not the client's.
    pub(crate) fn detached() -> Self {
        // SAFETY: the context is never freed.
        unsafe { Self::new(DETACHED.load(Relaxed)) }
    }

    /// Unix milliseconds. As for keys' TTLs, time stands still in a script or a transaction.
    #[inline]
    pub fn now(&self) -> u64 {
        // SAFETY: the function takes no arguments.
        match unsafe { raw::RedisModule_CachedMicroseconds.map(|cached| cached()) } {
            Some(microseconds) => u64::try_from(microseconds / 1000).unwrap_or(0),
            None => self.now_before_redis_7_2(),
        }
    }

    /// There, only `INFO` tells when a script or a transaction began.
    fn now_before_redis_7_2(&self) -> u64 {
        static LAST_BEGINNING: AtomicU64 = AtomicU64::new(0);
        // SAFETY: the function takes no arguments.
        let clock = u64::try_from(unsafe { api!(RedisModule_Milliseconds)() }).unwrap_or(0);
        let atomic = raw::REDISMODULE_CTX_FLAGS_LUA | raw::REDISMODULE_CTX_FLAGS_MULTI;
        // If the last one began in this millisecond, so did any that has begun since.
        if clock == LAST_BEGINNING.load(Relaxed) || !self.has_flag(atomic) {
            return clock;
        }
        let beginning = Section::read(c"server").number(c"server_time_usec") / 1000;
        LAST_BEGINNING.store(beginning, Relaxed);
        beginning
    }

    /// Whether the command comes from a primary, an AOF or a slot migration. It has already
    /// happened, so no limit or clock may refuse it. Costly: never ask per item.
    pub fn is_replayed(&self) -> bool {
        static MUST_OBEY: OnceLock<Option<MustObeyClient>> = OnceLock::new();
        // SAFETY: that is the function's type in Valkey's header, and the context is live.
        let obeyed = unsafe {
            MUST_OBEY
                .get_or_init(|| look_up(c"RedisModule_MustObeyClient"))
                .is_some_and(|must_obey| must_obey(self.raw) != 0)
        };
        let replayed = raw::REDISMODULE_CTX_FLAGS_REPLICATED | raw::REDISMODULE_CTX_FLAGS_LOADING;
        obeyed || self.has_flag(replayed)
    }

    /// Whether this server follows a primary. Costly: never ask per item.
    pub fn is_replica(&self) -> bool {
        self.has_flag(raw::REDISMODULE_CTX_FLAGS_SLAVE)
    }

    /// Whether a replica or an AOF takes this server's writes. It takes microseconds to find out.
    pub fn has_followers(&self) -> bool {
        Section::read(c"replication").number(c"repl_backlog_active") != 0
            || Section::read(c"persistence").number(c"aof_enabled") != 0
    }

    /// Always false on Redis 6.2, where modules cannot send RESP3's types.
    pub fn speaks_resp3(&self) -> bool {
        self.has_flag(raw::REDISMODULE_CTX_FLAGS_RESP3)
    }

    /// Whether any of these is set.
    pub(crate) fn has_flag(&self, flags: u32) -> bool {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_GetContextFlags)(self.raw) }.cast_unsigned() & flags != 0
    }

    pub(crate) fn database(&self) -> c_int {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_GetSelectedDb)(self.raw) }
    }

    /// False if there is no such database. Never use it on a client's own context.
    pub(crate) fn select(&self, database: c_int) -> bool {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_SelectDb)(self.raw, database) == OK }
    }

    /// Selects each database in turn, and gives its number.
    pub(crate) fn select_each(&self) -> impl Iterator<Item = c_int> {
        (0..).take_while(|&database| self.select(database))
    }
}
