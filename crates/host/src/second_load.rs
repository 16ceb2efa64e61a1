//! Surviving a second `loadmodule` line.
//!
//! From Redis 7.0, `CONFIG REWRITE` writes such a line into the main file even if an included file
//! has one, and a load that fails stops the server. So the second load succeeds, as an empty module
//! under another name. The real one then unloads it, or each rewrite would add one more line.

use std::ffi::{CStr, CString, c_void};

use redis_module::raw::RedisModuleCtx;

use crate::call::Call;
use crate::log::warn;
use crate::server_info::Section;
use crate::string::c_line;

pub fn is_loaded(name: &CStr) -> bool {
    // SAFETY: the name ends in NUL.
    unsafe { api!(RedisModule_IsModuleNameBusy)(name.as_ptr()) != 0 }
}

fn stand_in_names(module: &CStr) -> impl Iterator<Item = CString> {
    (1..).map(|number| c_line(&format!("{}-again-{number}", module.to_string_lossy())))
}

/// The name to register an empty module under. `None` if a client asked for the load, since a
/// client can be told that it failed.
pub fn stand_in_name(module: &CStr) -> Option<CString> {
    let is_starting = Section::read(c"stats").number(c"total_connections_received") == 0;
    stand_in_names(module)
        .take_while(|_| is_starting)
        .find(|name| !is_loaded(name))
}

/// Timers first run once the server has loaded every module.
pub fn unload_stand_ins_later(loading: &Call, module: &'static CStr) {
    let module = module.as_ptr().cast_mut().cast();
    // SAFETY: the context is live, and the name is static.
    unsafe { api!(RedisModule_CreateTimer)(loading.raw, 0, Some(unload_stand_ins), module) };
}

unsafe extern "C" fn unload_stand_ins(context: *mut RedisModuleCtx, module: *mut c_void) {
    // SAFETY: this is the name that the timer was given.
    let module = unsafe { CStr::from_ptr(module.cast()) };
    for name in stand_in_names(module).take_while(|name| is_loaded(name)) {
        let (command, format, verb) = (c"MODULE".as_ptr(), c"cc".as_ptr(), c"UNLOAD".as_ptr());
        // SAFETY: the context is live, "cc" takes two C strings, and the reply is freed once.
        unsafe {
            let reply = api!(RedisModule_Call)(context, command, format, verb, name.as_ptr());
            if !reply.is_null() {
                api!(RedisModule_FreeCallReply)(reply);
            }
        }
        if is_loaded(&name) {
            warn(&format!(
                "cannot unload {name:?}, which does nothing: remove its loadmodule line"
            ));
        }
    }
}
