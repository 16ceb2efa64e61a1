//! Whether a cluster is moving slots here atomically.
//!
//! Such a move sends keys as `RESTORE`, and a type's load callback is not told which client sent it.

use std::ffi::c_void;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use redis_module::raw::{self, RedisModuleCtx, RedisModuleEvent};

use crate::api::is_valkey;
use crate::call::Call;

struct Events {
    id: u64,
    started: u64,
    /// By failing, and by completing.
    ended: [u64; 2],
}

const REDIS: Events = Events {
    id: raw::REDISMODULE_EVENT_CLUSTER_SLOT_MIGRATION,
    started: raw::REDISMODULE_SUBEVENT_CLUSTER_SLOT_MIGRATION_IMPORT_STARTED,
    ended: [
        raw::REDISMODULE_SUBEVENT_CLUSTER_SLOT_MIGRATION_IMPORT_FAILED,
        raw::REDISMODULE_SUBEVENT_CLUSTER_SLOT_MIGRATION_IMPORT_COMPLETED,
    ],
};

/// `VALKEYMODULE_EVENT_ATOMIC_SLOT_MIGRATION`, which the bindings lack.
const VALKEY: Events = Events {
    id: 19,
    started: 0,
    ended: [2, 4],
};

static IMPORTS: AtomicUsize = AtomicUsize::new(0);

fn events() -> Events {
    if is_valkey() { VALKEY } else { REDIS }
}

pub fn is_under_way() -> bool {
    IMPORTS.load(Relaxed) > 0
}

/// A server without atomic moves refuses the subscription, and there is nothing to follow.
pub fn follow(call: &Call) {
    let (id, dataver) = (events().id, 1);
    let event = RedisModuleEvent { id, dataver };
    // SAFETY: the context is live, and the callback is never unloaded.
    unsafe { api!(RedisModule_SubscribeToServerEvent)(call.raw, event, Some(on_event)) };
}

extern "C" fn on_event(_: *mut RedisModuleCtx, _: RedisModuleEvent, step: u64, _: *mut c_void) {
    let (events, imports) = (events(), IMPORTS.load(Relaxed));
    if step == events.started {
        IMPORTS.store(imports + 1, Relaxed);
    } else if events.ended.contains(&step) {
        IMPORTS.store(imports.saturating_sub(1), Relaxed);
    }
}
