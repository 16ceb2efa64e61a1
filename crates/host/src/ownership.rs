//! Giving a value to the server, and getting it back.

use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::Relaxed;

use bloomrange_base::Value;

use crate::string::Arg;
use crate::{agenda, background, registry};

/// Boxes the value of a key for the server. `database` may be a
/// guess, since upkeep tries the others.
pub fn hand_over<T: Value>(value: T, database: c_int, name: &Arg) -> *mut c_void {
    let (registered, next_expiry) = (registry::of::<T>(value.stored_type()), value.next_expiry());
    registered.keys.fetch_add(1, Relaxed);
    registered.resized(0, value.memory());
    let value = Box::into_raw(Box::new(value)).cast();
    if let Some(due) = next_expiry {
        agenda::schedule(value, due, database, name);
    }
    value
}

/// Frees a value.
///
/// # Safety
/// The pointer came from `hand_over::<T>`, and is not used again.
pub unsafe fn take_back<T: Value>(address: *mut c_void) {
    // SAFETY: as above.
    let value = unsafe { Box::from_raw(address.cast::<T>()) };
    let (registered, bytes) = (registry::of::<T>(value.stored_type()), value.memory());
    registered.keys.fetch_sub(1, Relaxed);
    registered.resized(bytes, 0);
    if value.next_expiry().is_some() {
        agenda::cancel(address);
    }
    background::discard(value, bytes);
}
