//! How much a `volatile-*` policy could evict. The server does not say, so keys are sampled.
//!
//! Every guess here is a low one, because a refusal is safer than a server that is out of memory.

use std::ffi::c_void;

use redis_module::raw::{self, RedisModuleCtx, RedisModuleKey, RedisModuleString};

use crate::call::Call;
use crate::registry;

/// In each database. It takes a fraction of a millisecond.
const SAMPLED_KEYS: u64 = 1000;
/// The least that the server spends on a key with a TTL, and on an element of a collection.
const KEY_BYTES: u64 = 48;
const ELEMENT_BYTES: u64 = 8;

struct Sample {
    /// The value that wants the room. Evicting it would not help.
    own: *const c_void,
    keys: u64,
    bytes: u64,
    largest: u64,
}

/// The bytes of the keys that have a TTL, but for the value at `own`.
pub fn volatile_bytes(own: *const c_void) -> u64 {
    let call = Call::detached();
    call.select_each().map(|_| in_database(&call, own)).sum()
}

fn in_database(call: &Call, own: *const c_void) -> u64 {
    let mut sample = Sample {
        own,
        keys: 0,
        bytes: 0,
        largest: 0,
    };
    // SAFETY: the context is live, `sample` outlives the scan, and the cursor is freed once.
    let keys = unsafe {
        let cursor = api!(RedisModule_ScanCursorCreate)();
        while sample.keys < SAMPLED_KEYS
            && api!(RedisModule_Scan)(call.raw, cursor, Some(visit), (&raw mut sample).cast()) != 0
        {
        }
        api!(RedisModule_ScanCursorDestroy)(cursor);
        api!(RedisModule_DbSize)(call.raw)
    };
    // One large key in the sample stands only for itself.
    let others = (sample.bytes - sample.largest) as f64 * keys as f64 / sample.keys.max(1) as f64;
    sample.largest + others as u64
}

unsafe extern "C" fn visit(
    _: *mut RedisModuleCtx,
    _name: *mut RedisModuleString,
    key: *mut RedisModuleKey,
    sample: *mut c_void,
) {
    // SAFETY: this is the pointer that the scan was given, and the key is null or open.
    unsafe {
        let sample = &mut *sample.cast::<Sample>();
        sample.keys += 1;
        if !key.is_null() && api!(RedisModule_GetExpire)(key) >= 0 {
            let bytes = KEY_BYTES + value_bytes(key, sample.own);
            sample.bytes += bytes;
            sample.largest = sample.largest.max(bytes);
        }
    }
}

/// # Safety
/// The key is open, and no value but `own` is being changed.
unsafe fn value_bytes(key: *mut RedisModuleKey, own: *const c_void) -> u64 {
    // SAFETY: as above.
    unsafe {
        if let Some(registered) = registry::by_handle(api!(RedisModule_ModuleTypeGetType)(key)) {
            let value = api!(RedisModule_ModuleTypeGetValue)(key).cast_const();
            return if value == own {
                0
            } else {
                (registered.footprint)(value).bytes
            };
        }
        let length = api!(RedisModule_ValueLength)(key) as u64;
        match api!(RedisModule_KeyType)(key) as isize {
            raw::REDISMODULE_KEYTYPE_STRING => length,
            _ => length * ELEMENT_BYTES,
        }
    }
}
