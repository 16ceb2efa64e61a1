//! Walking the keys of a database, a few at a time.

use std::ffi::c_void;

use redis_module::raw::{RedisModuleCtx, RedisModuleKey, RedisModuleScanCursor, RedisModuleString};

use crate::call::Call;
use crate::string::Arg;

type Visit<'a> = &'a mut dyn FnMut(&Arg, *mut RedisModuleKey);

pub struct Scan(*mut RedisModuleScanCursor);

impl Scan {
    pub fn new() -> Self {
        // SAFETY: the function takes no arguments.
        Self(unsafe { api!(RedisModule_ScanCursorCreate)() })
    }

    /// Visits the next keys of the selected database, and says whether any are left. Each key is
    /// open for reading during its visit, or else null.
    pub fn step(&mut self, call: &Call, mut visit: Visit) -> bool {
        // SAFETY: the context and the cursor are live, and `visit` outlives the call.
        unsafe {
            api!(RedisModule_Scan)(call.raw, self.0, Some(on_key), (&raw mut visit).cast()) != 0
        }
    }
}

impl Drop for Scan {
    fn drop(&mut self) {
        // SAFETY: freed once.
        unsafe { api!(RedisModule_ScanCursorDestroy)(self.0) }
    }
}

unsafe extern "C" fn on_key(
    _: *mut RedisModuleCtx,
    name: *mut RedisModuleString,
    key: *mut RedisModuleKey,
    visit: *mut c_void,
) {
    // SAFETY: this is the pointer that the scan was given.
    unsafe { (*visit.cast::<Visit>())(&Arg(name), key) }
}
