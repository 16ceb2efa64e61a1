//! The module's section of `INFO`.

use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use redis_module::raw::RedisModuleInfoCtx;

use crate::api::FAILED;
use crate::call::Call;
use crate::registry;
use crate::string::c_line;

static COUNTERS: OnceLock<Vec<&'static Counter>> = OnceLock::new();

/// How often something has happened since the server started.
pub struct Counter {
    name: &'static str,
    count: AtomicU64,
}

impl Counter {
    /// `INFO` puts the module's name before this one.
    pub const fn named(name: &'static str) -> Self {
        let count = AtomicU64::new(0);
        Self { name, count }
    }

    #[inline]
    pub fn add(&self, count: u64) {
        if count > 0 {
            self.count.fetch_add(count, Relaxed);
        }
    }
}

pub fn register(loading: &Call, counters: Vec<&'static Counter>) {
    COUNTERS.get_or_init(|| counters);
    // SAFETY: the context is live, and the callback is never unloaded.
    unsafe { api!(RedisModule_RegisterInfoFunc)(loading.raw, Some(write_section)) };
}

unsafe extern "C" fn write_section(context: *mut RedisModuleInfoCtx, _for_crash_report: c_int) {
    let totals = registry::all().iter().flat_map(|registered| {
        let label = registered.stored.label;
        [("keys", &registered.keys), ("bytes", &registered.bytes)]
            .map(|(unit, total)| (format!("{label}_{unit}"), total))
    });
    let counters = COUNTERS.get().into_iter().flatten();
    let counts = counters.map(|counter| (counter.name.to_owned(), &counter.count));
    // SAFETY: the context is live during the callback, and the server copies the names.
    unsafe {
        if api!(RedisModule_InfoAddSection)(context, c"".as_ptr()) == FAILED {
            return;
        }
        for (name, number) in totals.chain(counts) {
            let (name, number) = (c_line(&name), number.load(Relaxed));
            api!(RedisModule_InfoAddFieldULongLong)(context, name.as_ptr(), number);
        }
    }
}
