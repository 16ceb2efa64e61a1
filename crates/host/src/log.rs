//! The server's log.

use std::ptr::null_mut;

use crate::string::c_line;

pub fn warn(message: &str) {
    let line = c_line(&format!("bloomrange: {message}"));
    // SAFETY: the text goes through "%s", so it is never read as a format.
    unsafe {
        api!(RedisModule_Log)(
            null_mut(),
            c"warning".as_ptr(),
            c"%s".as_ptr(),
            line.as_ptr(),
        )
    }
}

/// Runs a callback. A panic is logged and gives `None`, where unwinding into C would abort.
#[inline]
pub fn contain<T>(callback: impl FnOnce() -> T) -> Option<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(callback)).ok()
}

/// Stops the server, as it stops itself when one of its own assertions fails.
pub fn abort(reason: &str) -> ! {
    warn(reason);
    std::process::abort()
}

pub fn log_panics() {
    std::panic::set_hook(Box::new(|panic| warn(&panic.to_string())));
}
