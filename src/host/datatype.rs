//! Makes a Rust type a full Redis type: saved, rewritten, copied, digested, measured and freed.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use redis_module::raw::{self, RedisModuleIO, RedisModuleString, RedisModuleType};

use super::log::{contain, warn};
use super::{AofWriter, Defrag, Digest, Loader, RdbReader, RdbWriter};
use crate::error::{Error, Result};

/// `Send`, because the server frees large values on another thread.
pub trait Value: Send + Sized + 'static {
    /// The names under which the server knows this Rust type.
    fn registrations() -> &'static [Registration];

    /// The name that this value is stored under. It never changes.
    fn registration(&self) -> &'static Registration {
        &Self::registrations()[0]
    }

    fn save(&self, rdb: &mut RdbWriter);

    /// Also reads RESTORE payloads, so it trusts nothing. The error goes to the log.
    fn load(rdb: &mut RdbReader, kind: &Registration, version: u32) -> Result<Self>;

    /// Emits commands of bounded size that rebuild the value.
    fn rewrite(&self, aof: &mut AofWriter);

    fn digest(&self, digest: &mut Digest);

    /// Bytes held, the value's own included. Asked twice for every write, so keep it quick.
    fn memory(&self) -> usize;

    /// `None` if the memory is not to be had.
    fn copy(&self) -> Option<Self>;

    /// Moves allocations out of sparse pages. Returns whether work is left for another call.
    fn defrag(&mut self, defrag: &mut Defrag) -> bool;
}

/// A type's name and stored version, with the totals that `INFO` shows.
pub struct Registration {
    /// Exactly nine characters.
    name: &'static CStr,
    version: u32,
    /// Starts the names of the type's fields in `INFO`.
    label: &'static str,
    handle: AtomicPtr<RedisModuleType>,
    values: AtomicUsize,
    bytes: AtomicUsize,
}

impl Registration {
    pub const fn new(name: &'static CStr, version: u32, label: &'static str) -> Self {
        Self {
            name,
            version,
            label,
            handle: AtomicPtr::new(null_mut()),
            values: AtomicUsize::new(0),
            bytes: AtomicUsize::new(0),
        }
    }

    #[inline]
    pub(super) fn handle(&self) -> *mut RedisModuleType {
        self.handle.load(Relaxed)
    }

    #[inline]
    pub(super) fn resized(&self, before: usize, after: usize) {
        if before != after {
            self.bytes.fetch_add(after.wrapping_sub(before), Relaxed);
        }
    }

    pub(super) fn totals(&self) -> [(String, usize); 2] {
        [("keys", &self.values), ("bytes", &self.bytes)]
            .map(|(unit, total)| (format!("{}_{unit}", self.label), total.load(Relaxed)))
    }
}

/// Boxes a value for the server, which gives it back to `free`.
pub(super) fn hand_over<T: Value>(value: T) -> *mut c_void {
    value.registration().values.fetch_add(1, Relaxed);
    value.registration().resized(0, value.memory());
    Box::into_raw(Box::new(value)).cast()
}

impl Loader {
    pub fn register_type<T: Value>(&mut self) -> Result {
        // The server does not tell the callback which of a type's names it is loading.
        let loaders = [load::<T, 0>, load::<T, 1>];
        for (kind, load) in T::registrations().iter().zip(loaders) {
            let mut methods = raw::RedisModuleTypeMethods {
                version: raw::REDISMODULE_TYPE_METHOD_VERSION.into(),
                rdb_load: Some(load),
                rdb_save: Some(save::<T>),
                aof_rewrite: Some(rewrite::<T>),
                mem_usage: Some(memory::<T>),
                digest: Some(digest::<T>),
                free: Some(free::<T>),
                free_effort: Some(free_effort::<T>),
                copy: Some(copy::<T>),
                defrag: Some(defrag::<T>),
                // SAFETY: the rest are optional callbacks, which zero leaves unset.
                ..unsafe { std::mem::zeroed() }
            };
            let (name, version) = (kind.name.as_ptr(), kind.version.cast_signed());
            // SAFETY: the module is loading, and the server copies `methods`.
            let handle = unsafe {
                api!(RedisModule_CreateDataType)(self.context.0, name, version, &mut methods)
            };
            if handle.is_null() {
                return Err(format!("the type {:?} is taken", kind.name).into());
            }
            kind.handle.store(handle, Relaxed);
            self.types.push(kind);
        }
        Ok(())
    }
}

/// # Safety
/// The server passes a pointer from `hand_over::<T>`, and does not free it during the callback.
unsafe fn borrow<'a, T>(value: *const c_void) -> &'a T {
    // SAFETY: as above.
    unsafe { &*value.cast() }
}

unsafe extern "C" fn load<T: Value, const KIND: usize>(
    io: *mut RedisModuleIO,
    version: c_int,
) -> *mut c_void {
    let loaded = contain(|| {
        let kind = &T::registrations()[KIND];
        T::load(&mut RdbReader(io), kind, version.cast_unsigned()).inspect_err(|error| {
            if let Error::Text(reason) = error {
                warn(&format!(
                    "cannot load a value of type {:?}: {reason}",
                    kind.name
                ));
            }
        })
    });
    loaded.and_then(Result::ok).map_or(null_mut(), hand_over)
}

unsafe extern "C" fn save<T: Value>(io: *mut RedisModuleIO, value: *mut c_void) {
    // SAFETY: called by the server with one of our values.
    unsafe { borrow::<T>(value) }.save(&mut RdbWriter(io));
}

unsafe extern "C" fn rewrite<T: Value>(
    io: *mut RedisModuleIO,
    key: *mut RedisModuleString,
    value: *mut c_void,
) {
    // SAFETY: called by the server with one of our values.
    unsafe { borrow::<T>(value) }.rewrite(&mut AofWriter { io, key });
}

unsafe extern "C" fn digest<T: Value>(digest: *mut raw::RedisModuleDigest, value: *mut c_void) {
    // SAFETY: called by the server with one of our values and a live digest.
    unsafe {
        borrow::<T>(value).digest(&mut Digest(digest));
        api!(RedisModule_DigestEndSequence)(digest);
    }
}

unsafe extern "C" fn memory<T: Value>(value: *const c_void) -> usize {
    // SAFETY: called by the server with one of our values.
    unsafe { borrow::<T>(value) }.memory()
}

/// The server frees in the background above an effort of 64, which this puts at 128 KiB.
unsafe extern "C" fn free_effort<T: Value>(
    _: *mut RedisModuleString,
    value: *const c_void,
) -> usize {
    // SAFETY: called by the server with one of our values.
    1 + unsafe { memory::<T>(value) } / 2048
}

unsafe extern "C" fn free<T: Value>(value: *mut c_void) {
    // SAFETY: the server gives each value back once.
    let value = unsafe { Box::from_raw(value.cast::<T>()) };
    value.registration().values.fetch_sub(1, Relaxed);
    value.registration().resized(value.memory(), 0);
}

unsafe extern "C" fn copy<T: Value>(
    _from: *mut RedisModuleString,
    _to: *mut RedisModuleString,
    value: *const c_void,
) -> *mut c_void {
    // SAFETY: called by the server with one of our values.
    let value = unsafe { borrow::<T>(value) };
    contain(|| value.copy())
        .flatten()
        .map_or(null_mut(), hand_over)
}

unsafe extern "C" fn defrag<T: Value>(
    context: *mut raw::RedisModuleDefragCtx,
    _key: *mut RedisModuleString,
    value: *mut *mut c_void,
) -> c_int {
    let mut defrag = Defrag(context);
    // SAFETY: the server lends the slot that holds one of our boxes, and a box is one pointer.
    let value = unsafe { &mut *value.cast::<Box<T>>() };
    defrag.relocate(value);
    let memory_before = value.memory();
    let unfinished = value.defrag(&mut defrag);
    value.registration().resized(memory_before, value.memory());
    unfinished.into()
}
