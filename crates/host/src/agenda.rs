//! When each value next has something to forget, and the key where it was last seen.
//!
//! A value is known by its address, so it leaves the agenda whenever and however it is freed.
//! `RENAME` is followed by its event. `MOVE` and `SWAPDB` keep the name, so upkeep finds the value
//! by trying the other databases.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use redis_module::raw::{self, RedisModuleCtx, RedisModuleString};

use crate::api::OK;
use crate::call::Call;
use crate::string::Arg;

#[derive(Clone)]
pub struct Appointment {
    /// Unix milliseconds.
    due: u64,
    pub database: c_int,
    pub name: Box<[u8]>,
}

/// These are trees because a hash map would stall the server each time it doubled.
struct Agenda {
    by_address: BTreeMap<usize, Appointment>,
    by_time: BTreeSet<(u64, usize)>,
}

/// Values are freed on other threads too. Never call the server while holding it.
fn agenda() -> MutexGuard<'static, Agenda> {
    static AGENDA: Mutex<Agenda> = Mutex::new(Agenda {
        by_address: BTreeMap::new(),
        by_time: BTreeSet::new(),
    });
    AGENDA.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Agenda {
    fn insert(&mut self, address: usize, appointment: Appointment) {
        self.remove(address);
        self.by_time.insert((appointment.due, address));
        self.by_address.insert(address, appointment);
    }

    fn remove(&mut self, address: usize) -> Option<Appointment> {
        let appointment = self.by_address.remove(&address)?;
        self.by_time.remove(&(appointment.due, address));
        Some(appointment)
    }
}

pub fn schedule(value: *const c_void, due: u64, database: c_int, name: &Arg) {
    follow_renames();
    let name = name.bytes().into();
    agenda().insert(
        value.addr(),
        Appointment {
            due,
            database,
            name,
        },
    );
}

pub fn cancel(value: *const c_void) {
    agenda().remove(value.addr());
}

/// Edits the appointment, if the value at that address still has one.
pub fn reschedule(address: usize, due: u64, database: c_int) {
    let mut agenda = agenda();
    if let Some(old) = agenda.remove(address) {
        agenda.insert(
            address,
            Appointment {
                due,
                database,
                ..old
            },
        );
    }
}

pub fn relocate(from: *const c_void, to: *const c_void) {
    let mut agenda = agenda();
    if let Some(appointment) = agenda.remove(from.addr()) {
        agenda.insert(to.addr(), appointment);
    }
}

/// The appointment that has waited longest, and its value's address.
pub fn first_due(now: u64) -> Option<(usize, Appointment)> {
    let agenda = agenda();
    let &(_, address) = agenda.by_time.first().filter(|(due, _)| *due <= now)?;
    Some((address, agenda.by_address.get(&address)?.clone()))
}

/// The address of whatever module's value the key holds, or 0. It does not count as a use.
pub fn address_at(call: &Call, name: &Arg) -> usize {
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

/// Listening costs every `DEL` and `EXPIRE` a little, so it starts with the first appointment.
fn follow_renames() {
    static LISTENING: Once = Once::new();
    LISTENING.call_once(|| {
        let (context, class) = (Call::detached().raw, raw::REDISMODULE_NOTIFY_GENERIC);
        // SAFETY: the context is live, and the callback is never unloaded.
        unsafe { api!(RedisModule_SubscribeToKeyspaceEvents)(context, class, Some(on_event)) };
    });
}

unsafe extern "C" fn on_event(
    context: *mut RedisModuleCtx,
    _class: c_int,
    event: *const c_char,
    name: *mut RedisModuleString,
) -> c_int {
    // SAFETY: the server passes a live context and the event's name.
    let (call, event) = unsafe { (Call::new(context), CStr::from_ptr(event)) };
    if event == c"rename_to" {
        let address = address_at(&call, &Arg(name));
        let name = Arg(name).bytes().into();
        if let Some(appointment) = agenda().by_address.get_mut(&address) {
            appointment.name = name;
        }
    }
    OK
}
