//! Telling watchers, subscribers, replicas and the AOF that a key changed.

use std::ffi::CStr;

use redis_module::raw::{self, RedisModuleString};

use super::string::OwnedString;
use super::{Arg, Context};

/// What replicas and the AOF get.
#[derive(Clone, Copy)]
pub enum Replay<'a> {
    /// The command as it came. Wrong wherever a setting, a limit or the clock shaped the result.
    Verbatim,
    /// This command on the changed key; the parts follow the key.
    Command(&'static CStr, &'a [Part<'a>]),
}

#[derive(Clone, Copy)]
pub enum Part<'a> {
    Args(&'a [Arg]),
    Bytes(&'a [u8]),
    Integer(u64),
}

impl Context {
    /// Call it once the key's value is no longer borrowed: other modules' handlers run inside it.
    pub fn announce(&self, key: &Arg, event: &'static CStr, replay: Replay<'_>) {
        // SAFETY: the context and every string are live, and "v" takes an array and its length.
        unsafe {
            match replay {
                Replay::Verbatim => api!(RedisModule_ReplicateVerbatim)(self.0),
                Replay::Command(name, parts) => with_argv(key.0, parts, |argv| {
                    let (name, format) = (name.as_ptr(), c"v".as_ptr());
                    api!(RedisModule_Replicate)(self.0, name, format, argv.as_ptr(), argv.len())
                }),
            };
            api!(RedisModule_SignalModifiedKey)(self.0, key.0);
            let class = raw::REDISMODULE_NOTIFY_MODULE;
            api!(RedisModule_NotifyKeyspaceEvent)(self.0, class, event.as_ptr(), key.0);
        }
    }

    /// The `del` event that the server's own types send when their last element goes.
    pub fn announce_key_gone(&self, key: &Arg) {
        let class = raw::REDISMODULE_NOTIFY_GENERIC;
        // SAFETY: the context and the key's name are live.
        unsafe { api!(RedisModule_NotifyKeyspaceEvent)(self.0, class, c"del".as_ptr(), key.0) };
    }
}

pub(super) fn with_argv<T>(
    key: *mut RedisModuleString,
    parts: &[Part<'_>],
    call: impl FnOnce(&[*mut RedisModuleString]) -> T,
) -> T {
    let mut owned = Vec::new();
    let mut argv = Vec::with_capacity(12);
    argv.push(key);
    for part in parts {
        let string = match part {
            Part::Args(args) => {
                argv.extend(args.iter().map(|arg| arg.0));
                continue;
            }
            Part::Bytes(bytes) => OwnedString::new(bytes),
            Part::Integer(number) => OwnedString::new(itoa::Buffer::new().format(*number).as_ref()),
        };
        argv.push(string.as_raw());
        owned.push(string);
    }
    call(&argv)
}
