//! How much a `volatile-*` policy could evict. The server does not say, so keys are sampled.
//!
//! Every guess here is a low one, because a refusal is safer than a server that is out of memory.

use std::ffi::c_void;

use redis_module::raw::{self, RedisModuleKey};

use crate::call::Call;
use crate::registry;
use crate::scan::Scan;

/// In each database. It takes a fraction of a millisecond.
const SAMPLED_KEYS: u64 = 1000;
/// The least that the server spends on a key with a TTL, and on an element of a collection.
const KEY_BYTES: u64 = 48;
const ELEMENT_BYTES: u64 = 8;

/// The bytes of the keys that have a TTL, but for the value at `own`, which wants the room.
pub fn volatile_bytes(own: *const c_void) -> u64 {
    let call = Call::detached();
    call.select_each().map(|_| in_database(&call, own)).sum()
}

fn in_database(call: &Call, own: *const c_void) -> u64 {
    let (mut scan, mut sampled, mut sum, mut largest) = (Scan::new(), 0, 0, 0);
    let mut has_more = true;
    while has_more && sampled < SAMPLED_KEYS {
        has_more = scan.step(call, &mut |_, key| {
            sampled += 1;
            // SAFETY: the key is open, and only `own` is being changed.
            unsafe {
                if !key.is_null() && api!(RedisModule_GetExpire)(key) >= 0 {
                    let bytes = KEY_BYTES + value_bytes(key, own);
                    (sum, largest) = (sum + bytes, bytes.max(largest));
                }
            }
        });
    }
    // SAFETY: the context is live.
    let keys = unsafe { api!(RedisModule_DbSize)(call.raw) };
    // One large key in the sample stands only for itself.
    largest + ((sum - largest) as f64 * keys as f64 / sampled.max(1) as f64) as u64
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
