//! Settings in `CONFIG GET`, `CONFIG SET` and redis.conf, on servers that allow it.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int, c_void};

use redis_module::raw::{self, RedisModuleString};

use super::string::{OwnedString, c_line};
use super::{Arg, FAILED, Loader, OK};
use crate::error::Result;

pub struct Setting {
    pub name: &'static CStr,
    pub load_only: bool,
    /// Describes the valid values, for error messages.
    pub takes: &'static str,
    pub get: fn() -> String,
    /// `None` if the value is not valid.
    pub set: fn(&[u8]) -> Option<()>,
}

impl Loader {
    /// Registers the settings with their present values as defaults, then applies redis.conf.
    /// That puts settings from an earlier call back to their defaults.
    pub fn register_settings(&mut self, settings: &'static [Setting]) -> Result {
        // SAFETY: these are only written before the module's code runs.
        let (register, load, redis_8) = unsafe {
            (
                raw::RedisModule_RegisterStringConfig,
                raw::RedisModule_LoadConfigs,
                raw::RedisModule_LoadDefaultConfigs,
            )
        };
        let (Some(register), Some(load)) = (register, load) else {
            return Ok(());
        };
        for setting in settings {
            // Redis 7.4 rejects the flag for unprefixed names. It came with that third function.
            let flags = redis_8.map_or(0, |_| raw::REDISMODULE_CONFIG_UNPREFIXED)
                | if setting.load_only {
                    raw::REDISMODULE_CONFIG_IMMUTABLE
                } else {
                    0
                };
            let (name, default) = (setting.name.as_ptr(), c_line(&(setting.get)()));
            let data = std::ptr::from_ref(setting).cast_mut().cast();
            // SAFETY: the module is loading, the server copies the texts, and `data` is static.
            let status = unsafe {
                register(
                    self.context.0,
                    name,
                    default.as_ptr(),
                    flags,
                    Some(get),
                    Some(set),
                    None,
                    data,
                )
            };
            if status == FAILED {
                return Err(format!("the setting {:?} is taken", setting.name).into());
            }
        }
        // SAFETY: the module is loading.
        match unsafe { load(self.context.0) } {
            FAILED => Err("a setting in the configuration is not valid".into()),
            _ => Ok(()),
        }
    }
}

unsafe extern "C" fn get(_name: *const c_char, setting: *mut c_void) -> *mut RedisModuleString {
    thread_local! {
        /// The server copies the text after we return, and leaves the freeing to us.
        static LAST: RefCell<std::mem::ManuallyDrop<Option<OwnedString>>> =
            const { RefCell::new(std::mem::ManuallyDrop::new(None)) };
    }
    // SAFETY: this is the pointer that was registered.
    let setting = unsafe { &*setting.cast::<Setting>() };
    LAST.with_borrow_mut(|last| {
        last.insert(OwnedString::new((setting.get)().as_bytes()))
            .as_raw()
    })
}

unsafe extern "C" fn set(
    _name: *const c_char,
    value: *mut RedisModuleString,
    setting: *mut c_void,
    error: *mut *mut RedisModuleString,
) -> c_int {
    // SAFETY: this is the pointer that was registered.
    let setting = unsafe { &*setting.cast::<Setting>() };
    match (setting.set)(Arg(value).bytes()) {
        Some(()) => OK,
        None => {
            let reason = format!("it takes {}", setting.takes);
            // SAFETY: the server takes over the string.
            unsafe { error.write(OwnedString::new(reason.as_bytes()).into_raw()) };
            FAILED
        }
    }
}
