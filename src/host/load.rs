//! The module's entry point, and its section of `INFO`.

use std::ffi::c_int;
use std::sync::OnceLock;

use redis_module::raw::{self, RedisModuleCtx, RedisModuleString};

use super::context::look_up;
use super::log::{contain, log_panics, warn};
use super::string::c_line;
use super::{Arg, Context, FAILED, OK, Registration};
use crate::error::Error;

/// Without it, Valkey 9 turns `CLUSTER MIGRATESLOTS` off for the whole server.
const VALKEY_HANDLES_ATOMIC_SLOT_MIGRATION: u32 = 1 << 5;

static TYPES: OnceLock<Vec<&'static Registration>> = OnceLock::new();

/// Registers things with the server, which it allows only while the module loads.
pub struct Loader {
    pub(super) context: Context,
    pub(super) commands: usize,
    pub(super) types: Vec<&'static Registration>,
}

/// # Safety
/// Only the server calls this.
#[unsafe(no_mangle)]
unsafe extern "C" fn RedisModule_OnLoad(
    context: *mut RedisModuleCtx,
    argv: *mut *mut RedisModuleString,
    argc: c_int,
) -> c_int {
    let (name, api_version) = (
        c"bloomrange".as_ptr(),
        raw::REDISMODULE_APIVER_1.cast_signed(),
    );
    // SAFETY: the server passes a live context and `argc` arguments. Nothing allocates until
    // the first call has looked up the server's allocator.
    let args = unsafe {
        if raw::Export_RedisModule_Init(context, name, version(), api_version) == FAILED {
            return FAILED;
        }
        if look_up::<fn()>(c"RedisModule_DefragAlloc").is_none() {
            warn("the module needs Redis 6.2 or later, or Valkey");
            return FAILED;
        }
        api!(RedisModule_SetModuleOptions)(context, options().cast_signed());
        api!(RedisModule_RegisterInfoFunc)(context, Some(info));
        Arg::list(argv, argc)
    };
    log_panics();
    let mut loader = Loader {
        context: Context(context),
        commands: 0,
        types: Vec::new(),
    };
    match contain(|| crate::load(&mut loader, args)) {
        Some(Ok(())) => {
            TYPES.get_or_init(|| loader.types);
            OK
        }
        Some(Err(Error::Text(reason))) => {
            warn(&reason);
            FAILED
        }
        _ => FAILED,
    }
}

/// As `MODULE LIST` shows versions: 1.2.3 is 10203.
fn version() -> c_int {
    let parts = env!("CARGO_PKG_VERSION").split('.');
    parts.fold(0, |number, part| number * 100 + part.parse().unwrap_or(0))
}

fn options() -> u32 {
    // SAFETY: the function is only looked for, never called.
    let is_valkey = unsafe { look_up::<fn()>(c"ValkeyModule_Alloc") }.is_some();
    raw::REDISMODULE_OPTIONS_HANDLE_IO_ERRORS
        | raw::REDISMODULE_OPTION_NO_IMPLICIT_SIGNAL_MODIFIED
        | raw::REDISMODULE_OPTIONS_HANDLE_REPL_ASYNC_LOAD
        | if is_valkey {
            VALKEY_HANDLES_ATOMIC_SLOT_MIGRATION
        } else {
            0
        }
}

unsafe extern "C" fn info(context: *mut raw::RedisModuleInfoCtx, _for_crash_report: c_int) {
    // SAFETY: the context is live during the callback, and the server copies the names.
    unsafe {
        if api!(RedisModule_InfoAddSection)(context, c"".as_ptr()) == FAILED {
            return;
        }
        for (name, total) in TYPES
            .get()
            .into_iter()
            .flatten()
            .flat_map(|kind| kind.totals())
        {
            api!(RedisModule_InfoAddFieldULongLong)(context, c_line(&name).as_ptr(), total as u64);
        }
    }
}
