//! Telling replicas, the AOF, watchers and subscribers that a key changed.

use std::ffi::CStr;
use std::ops::Deref;

use redis_module::raw;
use smallvec::{SmallVec, smallvec};

use crate::api::OK;
use crate::call::Call;
use crate::log::warn;
use crate::string::{Arg, Part, with_argv};

/// What replicas and the AOF get.
#[derive(Clone, Copy)]
pub enum Replay<'a> {
    /// The command as it came. Wrong wherever a setting, a limit or the clock shaped the result.
    Verbatim,
    /// This command on the changed key; the parts follow the key. Name the module's own commands
    /// where you can, since `rename-command` may have removed the server's.
    Command(&'static CStr, &'a [Part<'a>]),
}

/// What a write did to its key, as the names of keyspace events.
#[must_use = "return it from the write, which announces it"]
#[derive(Default)]
pub struct Change(SmallVec<[&'static CStr; 2]>);

impl Change {
    #[inline]
    pub fn none() -> Self {
        Self::default()
    }

    /// This change, and then that one.
    #[inline(always)]
    pub fn and(self, later: Self) -> Self {
        match self.0.is_empty() {
            true => later,
            false => self.joined(later),
        }
    }

    #[cold]
    fn joined(mut self, later: Self) -> Self {
        self.0.extend(later.0);
        self.0.dedup();
        self
    }

    /// Other modules' handlers run inside it, so the key must be closed.
    #[inline(always)]
    pub(crate) fn announce(self, call: &Call, name: &Arg, is_removed: bool) {
        if self.0.is_empty() {
            return;
        }
        // SAFETY: the context and the key's name are live.
        unsafe {
            let notify = api!(RedisModule_NotifyKeyspaceEvent);
            api!(RedisModule_SignalModifiedKey)(call.raw, name.0);
            for event in &self.0 {
                notify(
                    call.raw,
                    raw::REDISMODULE_NOTIFY_MODULE,
                    event.as_ptr(),
                    name.0,
                );
            }
            if is_removed {
                notify(
                    call.raw,
                    raw::REDISMODULE_NOTIFY_GENERIC,
                    c"del".as_ptr(),
                    name.0,
                );
            }
        }
    }
}

/// The call, while it writes to one key. It cannot open another.
pub struct Write<'a> {
    pub(crate) call: &'a Call,
    pub(crate) name: &'a Arg,
}

impl Write<'_> {
    /// Queues the replay, and gives the change to return. So none is announced without a replay.
    #[inline(always)]
    pub fn change(&self, event: &'static CStr, replay: Replay<'_>) -> Change {
        self.replicate(replay);
        Change(smallvec![event])
    }

    /// Queues one more command of a change that takes several. False if it has been renamed away.
    #[inline]
    pub fn replicate(&self, replay: Replay<'_>) -> bool {
        let context = self.call.raw;
        let Replay::Command(command, parts) = replay else {
            // SAFETY: the context is live.
            return unsafe { api!(RedisModule_ReplicateVerbatim)(context) == OK };
        };
        // SAFETY: the context and every string are live, and "v" takes an array and its length.
        let is_queued = with_argv(self.name.0, parts, |argv| unsafe {
            let (command, format) = (command.as_ptr(), c"v".as_ptr());
            api!(RedisModule_Replicate)(context, command, format, argv.as_ptr(), argv.len()) == OK
        });
        if !is_queued {
            warn(&format!(
                "cannot replicate {command:?}, which rename-command has removed"
            ));
        }
        is_queued
    }

    /// Queues the key's TTL, in the command that the server itself replicates TTLs with.
    pub fn replicate_expiry(&self, expiry: u64) {
        self.replicate(Replay::Command(c"PEXPIREAT", &[Part::Integer(expiry)]));
    }
}

impl Deref for Write<'_> {
    type Target = Call;

    fn deref(&self) -> &Call {
        self.call
    }
}
