//! Settings as `loadmodule` arguments and, on servers that allow it, in `CONFIG` and redis.conf.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int, c_void};

use bloomrange_base::{Result, Word, quoted};
use redis_module::raw::{self, RedisModuleString};

use crate::api::{self, FAILED, OK};
use crate::call::Call;
use crate::string::{Arg, OwnedString, c_line};

pub struct Setting {
    pub name: &'static str,
    /// Another name that it has as a `loadmodule` argument.
    pub alias: Option<&'static str>,
    /// Describes the valid values, for error messages.
    pub takes: &'static str,
    pub get: fn() -> String,
    /// `None` if the value is not valid.
    pub set: fn(&[u8]) -> Option<()>,
}

/// Applies pairs of a name and a value.
pub fn apply_arguments(settings: &[&Setting], args: &[Arg]) -> Result {
    args.chunks(2).try_for_each(|pair| {
        let (given, shown) = (&pair[0], quoted(pair[0].bytes()));
        let setting = (settings.iter())
            .find(|setting| {
                given.is(setting.name) || setting.alias.is_some_and(|alias| given.is(alias))
            })
            .ok_or_else(|| format!("there is no setting {shown}"))?;
        let applied = pair.get(1).and_then(|value| (setting.set)(value.bytes()));
        applied.ok_or_else(|| format!("{shown} takes {}", setting.takes).into())
    })
}

impl Setting {
    /// Its present value becomes its default. False if the name is taken.
    pub(crate) fn register(&'static self, loading: &Call, module: &CStr, is_fixed: bool) -> bool {
        // SAFETY: it is only written before the module's code runs.
        let Some(register) = (unsafe { raw::RedisModule_RegisterStringConfig }) else {
            return true;
        };
        // Redis 8 brought both this function and names without the module's prefix, which Redis 7.4
        // rejects. The prefixed name stays as an alias, for files that an older server wrote.
        let (name, mut flags) = match api::has(c"RedisModule_LoadDefaultConfigs") {
            true => {
                let both = format!("{0}|{1}.{0}", self.name, module.to_string_lossy());
                (c_line(&both), raw::REDISMODULE_CONFIG_UNPREFIXED)
            }
            false => (c_line(self.name), 0),
        };
        if is_fixed {
            flags |= raw::REDISMODULE_CONFIG_IMMUTABLE;
        }
        let (default, data) = (
            c_line(&(self.get)()),
            std::ptr::from_ref(self).cast_mut().cast(),
        );
        let (name, default) = (name.as_ptr(), default.as_ptr());
        // SAFETY: the module is loading, the server copies the texts, and `data` is static.
        unsafe {
            register(
                loading.raw,
                name,
                default,
                flags,
                Some(get),
                Some(set),
                None,
                data,
            ) == OK
        }
    }
}

/// Applies redis.conf to the settings registered so far. The server would put those that an earlier
/// call `settled` back to their defaults, so they are restored.
pub fn apply_file(loading: &Call, settled: &[&Setting]) -> Result {
    let values: Vec<_> = settled.iter().map(|setting| (setting.get)()).collect();
    // SAFETY: the module is loading.
    if unsafe { raw::RedisModule_LoadConfigs.is_some_and(|load| load(loading.raw) == FAILED) } {
        return Err("a setting in the configuration is not valid".into());
    }
    for (setting, value) in settled.iter().zip(values) {
        (setting.set)(value.as_bytes());
    }
    Ok(())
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
