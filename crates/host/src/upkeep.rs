//! One timer that frees what has expired, for every type, with no command.
//!
//! The server's cron looks at the agenda ten times a second. While anything is due, a timer works
//! for about a millisecond and then leaves the next one to clients.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use bloomrange_base::{Result, StoredType};
use redis_module::raw::{self, RedisModuleCtx, RedisModuleEvent};

use crate::agenda::{self, Appointment};
use crate::call::Call;
use crate::change::{Change, Write};
use crate::context::Context;
use crate::key::KeyMut;
use crate::log::contain;
use crate::search;
use crate::string::{Arg, OwnedString};

/// Frees some of what has expired in the key, in well under a millisecond, and replicates that.
pub type Upkeep = fn(&mut KeyMut, &Write) -> Result<Change>;

const STEP: Duration = Duration::from_millis(1);

static UPKEEPS: OnceLock<Vec<(&'static StoredType, Upkeep)>> = OnceLock::new();
/// The timer that was last set, which may have fired.
static TIMER: AtomicU64 = AtomicU64::new(0);

pub fn start(call: &Call, upkeeps: Vec<(&'static StoredType, Upkeep)>) {
    UPKEEPS.get_or_init(|| upkeeps);
    let (id, dataver) = (raw::REDISMODULE_EVENT_CRON_LOOP, 1);
    let event = RedisModuleEvent { id, dataver };
    // SAFETY: the context is live, and the callback is never unloaded.
    unsafe { api!(RedisModule_SubscribeToServerEvent)(call.raw, event, Some(on_cron)) };
}

/// Only a primary may change data by itself, and not while it loads or its clients are paused.
fn has_work(call: &Call) -> bool {
    let following = raw::REDISMODULE_CTX_FLAGS_SLAVE | raw::REDISMODULE_CTX_FLAGS_LOADING;
    (agenda::first_due(call.now()).is_some() || agenda::has_lost())
        && !call.has_flag(following)
        // SAFETY: the function takes no arguments.
        && unsafe { api!(RedisModule_AvoidReplicaTraffic)() } == 0
}

/// Timers follow the wall clock, so one that a step back has stranded is replaced here.
unsafe extern "C" fn on_cron(
    raw: *mut RedisModuleCtx,
    _: RedisModuleEvent,
    _: u64,
    _: *mut c_void,
) {
    // SAFETY: the context is live during the callback, and any number may be tried as a timer.
    unsafe {
        let call = Call::new(raw);
        if has_work(&call) {
            api!(RedisModule_StopTimer)(raw, TIMER.load(Relaxed), null_mut());
            set_timer(&call);
        }
    }
}

fn set_timer(call: &Call) {
    let pause = STEP.as_millis() as i64;
    // SAFETY: the context is live, and the callback is never unloaded.
    let timer =
        unsafe { api!(RedisModule_CreateTimer)(call.raw, pause, Some(on_timer), null_mut()) };
    TIMER.store(timer, Relaxed);
}

unsafe extern "C" fn on_timer(raw: *mut RedisModuleCtx, _: *mut c_void) {
    // SAFETY: the context is live during the callback.
    let context = Context(unsafe { Call::new(raw) });
    if !has_work(&context) {
        return;
    }
    let (start, now) = (Instant::now(), context.now());
    while start.elapsed() < STEP {
        if let Some((address, appointment)) = agenda::first_due(now) {
            match contain(|| visit(&context, address, &appointment)).flatten() {
                // A value with more to do goes behind the others that are due.
                Some(due) => agenda::reschedule(address, due.max(now), context.database()),
                None => agenda::missed(address, now),
            }
        } else if agenda::has_lost() {
            search::step(&context);
        } else {
            return;
        }
    }
    set_timer(&context);
}

/// The address of whatever module's value the key holds, or 0. It does not count as a use.
fn address_at(call: &Call, name: &Arg) -> usize {
    // Opened for writing, a missing key is not counted or announced as a miss on any server.
    let mode = raw::REDISMODULE_WRITE | raw::REDISMODULE_OPEN_KEY_NOTOUCH;
    // SAFETY: the context and the name are live, and the key is closed once.
    unsafe {
        let key = api!(RedisModule_OpenKey)(call.raw, name.0, mode.cast_signed());
        let value = api!(RedisModule_ModuleTypeGetValue)(key);
        api!(RedisModule_CloseKey)(key);
        value.addr()
    }
}

/// Finds the value and does its upkeep. Returns when it is next due, if it is still there.
fn visit(context: &Context, address: usize, appointment: &Appointment) -> Option<u64> {
    let name = OwnedString::new(&appointment.name);
    let is_here = || address_at(context, name.as_arg()) == address;
    // `MOVE` and `SWAPDB` keep the name.
    if !(context.select(appointment.database) && is_here()) {
        context.select_each().find(|_| is_here())?;
    }
    let flags = raw::REDISMODULE_OPEN_KEY_NOTOUCH;
    let upkeep = |key: &mut KeyMut, _: &(), write: &Write| {
        let stored = key.registered().map(|registered| registered.stored);
        let mut upkeeps = UPKEEPS.get().into_iter().flatten();
        let (_, upkeep) = (upkeeps.find(|(listed, _)| Some(*listed) == stored))
            .ok_or("the type has no upkeep")?;
        let change = upkeep(key, write)?;
        // SAFETY: the key holds a value of this type, and its borrow has ended.
        let footprint = (key.registered()).map(|found| unsafe { (found.footprint)(key.address()) });
        Ok((
            change,
            footprint.and_then(|footprint| footprint.next_expiry),
        ))
    };
    context
        .write_holding(name.as_arg(), flags, (), upkeep)
        .ok()?
}
