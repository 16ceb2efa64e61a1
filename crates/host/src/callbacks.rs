//! What the server calls to save, load, copy, measure and free a value.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use bloomrange_base::{Defragmenter, Error, Limit, Result, Value, quoted};
use redis_module::raw::{self, RedisModuleIO, RedisModuleString};

use crate::admission::Admission;
use crate::call::Call;
use crate::defrag::Defrag;
use crate::log::{contain, warn};
use crate::ownership::{hand_over, take_back};
use crate::persist::Stream;
use crate::string::Arg;
use crate::{agenda, background, copy_replay, registry};

/// The server does not tell `load` which type it is loading, so each of `T::TYPES` gets its own.
pub fn methods<T: Value, const INDEX: usize>() -> raw::RedisModuleTypeMethods {
    raw::RedisModuleTypeMethods {
        version: raw::REDISMODULE_TYPE_METHOD_VERSION.into(),
        rdb_load: Some(load::<T, INDEX>),
        rdb_save: Some(save::<T>),
        aof_rewrite: Some(rewrite::<T>),
        mem_usage: Some(memory::<T>),
        digest: Some(digest::<T>),
        free: Some(free::<T>),
        free_effort: Some(free_effort::<T>),
        copy: Some(copy::<T>),
        copy2: Some(copy_from_redis_7::<T>),
        defrag: Some(defrag::<T>),
        // SAFETY: the rest are optional callbacks, which zero leaves unset.
        ..unsafe { std::mem::zeroed() }
    }
}

/// # Safety
/// The server passes a pointer from `hand_over::<T>`, and does not free it during the callback.
unsafe fn borrow<'a, T>(value: *const c_void) -> &'a T {
    // SAFETY: as above.
    unsafe { &*value.cast() }
}

/// Runs a callback that makes a key's value. The server's own reply gives no cause, so the log does.
fn make<T: Value>(
    verb: &str,
    name: *const RedisModuleString,
    work: impl FnOnce(&Admission<T>) -> Result<T>,
) -> *mut c_void {
    // Only another module, loading a value outside any key, gives no name.
    if name.is_null() {
        return null_mut();
    }
    let (name, call) = (Arg(name.cast_mut()), Call::detached());
    let reason = match contain(|| work(&Admission::in_callback(&call))) {
        Some(Ok(value)) => return hand_over(value, 0, &name),
        Some(Err(Error::Text(reason))) => reason,
        _ => "an internal error".into(),
    };
    let (name, reason) = (quoted(name.bytes()), reason.trim_start_matches("ERR "));
    warn(&format!("cannot {verb} the key {name}: {reason}"));
    null_mut()
}

unsafe extern "C" fn load<T: Value, const INDEX: usize>(
    io: *mut RedisModuleIO,
    version: c_int,
) -> *mut c_void {
    // SAFETY: the stream is live during the callback.
    let name = unsafe { api!(RedisModule_GetKeyNameFromIO)(io) };
    make("load", name, |admission| {
        let stored = T::TYPES[INDEX];
        let value = T::load(&mut Stream(io), stored, version.cast_unsigned(), admission)?;
        admission.admit_built(value.memory())?;
        Ok(value)
    })
}

unsafe extern "C" fn copy<T: Value>(
    _from: *mut RedisModuleString,
    to: *mut RedisModuleString,
    value: *const c_void,
) -> *mut c_void {
    // SAFETY: called by the server with one of our values.
    let value = unsafe { borrow::<T>(value) };
    make("copy to", to, |admission| {
        admission.admit(0, value.memory())?;
        Ok(value.try_clone().ok_or("could not allocate its memory")?)
    })
}

/// It is also told the databases.
unsafe extern "C" fn copy_from_redis_7<T: Value>(
    keys: *mut raw::RedisModuleKeyOptCtx,
    value: *const c_void,
) -> *mut c_void {
    // SAFETY: a server that calls this has these functions, and passes one of our values.
    unsafe {
        let from = api!(RedisModule_GetKeyNameFromOptCtx)(keys).cast_mut();
        let to = api!(RedisModule_GetToKeyNameFromOptCtx)(keys).cast_mut();
        let copied = copy::<T>(from, to, value);
        if !copied.is_null() {
            let from = (api!(RedisModule_GetDbIdFromOptCtx)(keys), Arg(from));
            let to = (api!(RedisModule_GetToDbIdFromOptCtx)(keys), Arg(to));
            copy_replay::replicate(borrow::<T>(value), from, to);
        }
        copied
    }
}

unsafe extern "C" fn save<T: Value>(io: *mut RedisModuleIO, value: *mut c_void) {
    // SAFETY: called by the server with one of our values.
    unsafe { borrow::<T>(value) }.save(&mut Stream(io));
}

unsafe extern "C" fn rewrite<T: Value>(
    io: *mut RedisModuleIO,
    name: *mut RedisModuleString,
    value: *mut c_void,
) {
    // SAFETY: called by the server with one of our values.
    Stream(io).rewrite(&Arg(name), unsafe { borrow::<T>(value) });
}

unsafe extern "C" fn digest<T: Value>(digest: *mut raw::RedisModuleDigest, value: *mut c_void) {
    // SAFETY: called by the server with one of our values and a live digest.
    unsafe {
        borrow::<T>(value).digest(|bytes| {
            api!(RedisModule_DigestAddStringBuffer)(digest, bytes.as_ptr().cast(), bytes.len());
        });
        api!(RedisModule_DigestEndSequence)(digest);
    }
}

unsafe extern "C" fn memory<T: Value>(value: *const c_void) -> usize {
    // SAFETY: called by the server with one of our values.
    unsafe { borrow::<T>(value) }.memory() as usize
}

unsafe extern "C" fn free_effort<T: Value>(
    _: *mut RedisModuleString,
    value: *const c_void,
) -> usize {
    // SAFETY: called by the server with one of our values.
    background::effort(unsafe { borrow::<T>(value) }.memory())
}

unsafe extern "C" fn free<T: Value>(address: *mut c_void) {
    // SAFETY: the server gives each value back once.
    unsafe { take_back::<T>(address) }
}

unsafe extern "C" fn defrag<T: Value>(
    context: *mut raw::RedisModuleDefragCtx,
    _key: *mut RedisModuleString,
    slot: *mut *mut c_void,
) -> c_int {
    let mut defrag = Defrag(context);
    // SAFETY: the server lends the slot that holds one of our boxes, and a box is one pointer.
    let (address, value) = unsafe { (*slot, &mut *slot.cast::<Box<T>>()) };
    defrag.move_box(value);
    if value.next_expiry().is_some() {
        agenda::relocate(address, (&raw const **value).cast());
    }
    let bytes_before = value.memory();
    let resume_at = value.defragment(defrag.cursor(), &mut defrag);
    defrag.set_cursor(resume_at.unwrap_or(0));
    registry::of::<T>(value.stored_type()).resized(bytes_before, value.memory());
    resume_at.is_some().into()
}
