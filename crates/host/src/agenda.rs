//! When each value next has something to forget, and the key where it was last seen.
//!
//! A value is known by its address, so it leaves the agenda whenever and however it is freed.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{c_int, c_void};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::string::Arg;

/// The wait after a value was not under its name. It doubles each time, up to about a minute.
const RETRY_MILLISECONDS: u64 = 100;
const MAX_DOUBLINGS: u32 = 9;

#[derive(Clone)]
pub struct Appointment {
    /// Unix milliseconds.
    due: u64,
    pub database: c_int,
    pub name: Box<[u8]>,
    /// How often in a row the value was not under that name.
    misses: u32,
}

/// These are trees because a hash map would stall the server each time it doubled.
struct Agenda {
    by_address: BTreeMap<usize, Appointment>,
    by_time: BTreeSet<(u64, usize)>,
    /// The values to search for, and whether each was already lost when the search began.
    lost: BTreeMap<usize, bool>,
}

/// Values are freed on other threads too. Never call the server while holding it.
fn agenda() -> MutexGuard<'static, Agenda> {
    static AGENDA: Mutex<Agenda> = Mutex::new(Agenda {
        by_address: BTreeMap::new(),
        by_time: BTreeSet::new(),
        lost: BTreeMap::new(),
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
        self.lost.remove(&address);
        Some(appointment)
    }
}

pub fn schedule(value: *const c_void, due: u64, database: c_int, name: &Arg) {
    let name = name.bytes().into();
    agenda().insert(
        value.addr(),
        Appointment {
            due,
            database,
            name,
            misses: 0,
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
                misses: 0,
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

/// The value was not under its name. The first time, it is probably about to be freed.
pub fn missed(address: usize, now: u64) {
    let mut agenda = agenda();
    let is_covered = agenda.lost.get(&address) == Some(&true);
    if let Some(mut appointment) = agenda.remove(address) {
        appointment.due = now + (RETRY_MILLISECONDS << appointment.misses.min(MAX_DOUBLINGS));
        appointment.misses = appointment.misses.saturating_add(1);
        let is_lost = appointment.misses > 1;
        agenda.insert(address, appointment);
        agenda.lost.extend(is_lost.then_some((address, is_covered)));
    }
}

pub fn has_lost() -> bool {
    !agenda().lost.is_empty()
}

/// Takes any key's value, or null. One that was lost is due at once.
pub fn found(value: *const c_void, database: c_int, name: &Arg) {
    if !value.is_null() && agenda().lost.contains_key(&value.addr()) {
        schedule(value, 0, database, name);
    }
}

pub fn begin_search() {
    agenda()
        .lost
        .values_mut()
        .for_each(|is_covered| *is_covered = true);
}

/// What a whole search has not found is looked for again only after its next miss.
pub fn end_search() {
    agenda().lost.retain(|_, is_covered| !*is_covered);
}
