//! Finding values on the agenda that `RENAME` has moved, by walking every database.
//!
//! Keyspace events would tell the new name at once. But on Valkey up to 9.1.0, any module that
//! listens to them leaves a client in the wrong database after `MOVE` or `COPY`.

use std::cell::Cell;
use std::ffi::c_int;
use std::mem::ManuallyDrop;

use crate::agenda;
use crate::call::Call;
use crate::scan::Scan;

thread_local! {
    /// The database that the search has reached. The server may be gone when the thread ends, so
    /// nothing is dropped then.
    static PLACE: Cell<Option<ManuallyDrop<(c_int, Scan)>>> = const { Cell::new(None) };
}

/// Looks at a few more keys. The search ends once nothing is lost, or there is nowhere left to look.
pub fn step(call: &Call) {
    let place = PLACE.take().map(ManuallyDrop::into_inner);
    let (mut database, mut scan) = place.unwrap_or_else(|| {
        agenda::begin_search();
        (0, Scan::new())
    });
    if !call.select(database) {
        return agenda::end_search();
    }
    let has_more = scan.step(call, &mut |name, key| {
        // SAFETY: the function takes a null key.
        agenda::found(
            unsafe { api!(RedisModule_ModuleTypeGetValue)(key) },
            database,
            name,
        );
    });
    if !has_more {
        (database, scan) = (database + 1, Scan::new());
    }
    if agenda::has_lost() {
        PLACE.set(Some(ManuallyDrop::new((database, scan))));
    }
}
