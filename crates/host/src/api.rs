//! The server's functions. Code here tests for a function, never for a version.

use std::ffi::{CStr, c_int};
use std::ptr::null_mut;

use redis_module::raw;

pub const OK: c_int = raw::REDISMODULE_OK as _;
pub const FAILED: c_int = raw::REDISMODULE_ERR as _;

/// A function that every supported server has.
macro_rules! api {
    ($name:ident) => {
        match redis_module::raw::$name {
            Some(function) => function,
            None => unreachable!(concat!(stringify!($name), " is in every supported server")),
        }
    };
}

/// A function that the bindings lack, if this server has it.
///
/// # Safety
/// `F` is that function's pointer type.
pub unsafe fn look_up<F>(name: &CStr) -> Option<F> {
    let mut address: *mut () = null_mut();
    // SAFETY: the server writes one pointer, or nothing.
    unsafe {
        api!(RedisModule_GetApi)(name.as_ptr(), (&raw mut address).cast());
        (!address.is_null()).then(|| std::mem::transmute_copy(&address))
    }
}

pub fn has(function: &CStr) -> bool {
    // SAFETY: the function is only looked for, never called.
    unsafe { look_up::<fn()>(function) }.is_some()
}

pub fn is_valkey() -> bool {
    has(c"ValkeyModule_Alloc")
}
