//! What `COMMAND DOCS` and key permissions know about a command.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use redis_module::raw::{self, RedisModuleCommandArg, RedisModuleCommandKeySpec};

use crate::api::OK;
use crate::command::{Access, COUNT_POSITION, Command, Keys};
use crate::param::Param;

/// Owns the zero-terminated C arrays of one command's syntax.
#[derive(Default)]
struct Syntax {
    arrays: Vec<Vec<RedisModuleCommandArg>>,
    keys: i32,
}

impl Syntax {
    fn array(&mut self, params: &[Param]) -> *mut RedisModuleCommandArg {
        if params.is_empty() {
            return null_mut();
        }
        // SAFETY: a struct of pointers and integers, where zero means "absent".
        let end: RedisModuleCommandArg = unsafe { std::mem::zeroed() };
        let mut array = Vec::new();
        for param in params {
            let is_key = param.kind == Param::KEY.kind;
            let key_spec_index = if is_key { self.keys } else { -1 };
            self.keys += i32::from(is_key);
            array.push(RedisModuleCommandArg {
                name: param.name.as_ptr(),
                type_: param.kind,
                key_spec_index,
                token: param.keyword.map_or(null(), CStr::as_ptr),
                flags: param.flags.cast_signed(),
                subargs: self.array(param.children),
                ..end
            });
        }
        array.push(end);
        let start = array.as_mut_ptr();
        self.arrays.push(array);
        start
    }
}

/// `last` is relative to `position`, and -1 is the command's last argument.
fn key_spec(access: Access, position: i32, last: i32) -> RedisModuleCommandKeySpec {
    let flags = match access {
        Access::Read => raw::REDISMODULE_CMD_KEY_RO | raw::REDISMODULE_CMD_KEY_ACCESS,
        Access::Write => raw::REDISMODULE_CMD_KEY_RW | raw::REDISMODULE_CMD_KEY_UPDATE,
        Access::Delete => raw::REDISMODULE_CMD_KEY_RW | raw::REDISMODULE_CMD_KEY_DELETE,
    };
    let mut spec = no_key_spec();
    spec.flags = flags.into();
    spec.begin_search_type = raw::RedisModuleKeySpecBeginSearchType_REDISMODULE_KSPEC_BS_INDEX;
    spec.bs.index.pos = position;
    spec.find_keys_type = raw::RedisModuleKeySpecFindKeysType_REDISMODULE_KSPEC_FK_RANGE;
    spec.fk.range.lastkey = last;
    spec.fk.range.keystep = 1;
    spec
}

/// The keys that follow their count.
fn counted_key_spec(access: Access) -> RedisModuleCommandKeySpec {
    let mut spec = key_spec(access, COUNT_POSITION, 0);
    spec.find_keys_type = raw::RedisModuleKeySpecFindKeysType_REDISMODULE_KSPEC_FK_KEYNUM;
    spec.fk.keynum.keynumidx = 0;
    spec.fk.keynum.firstkey = 1;
    spec.fk.keynum.keystep = 1;
    spec
}

fn no_key_spec() -> RedisModuleCommandKeySpec {
    // SAFETY: a struct of pointers and integers, where zero means "absent".
    unsafe { std::mem::zeroed() }
}

/// # Safety
/// `handle` is the server's record of `command`, and the module is loading.
pub unsafe fn describe(handle: *mut raw::RedisModuleCommand, command: &Command) -> bool {
    let mut key_specs = match command.keys {
        Keys::First => vec![key_spec(command.access, 1, 0)],
        Keys::AfterFirst => vec![key_spec(command.access, 2, -1)],
        Keys::DestinationAndSources => {
            vec![
                key_spec(command.access, 1, 0),
                key_spec(Access::Read, 2, -1),
            ]
        }
        Keys::Counted => vec![counted_key_spec(command.access)],
        Keys::DestinationAndCounted => {
            vec![
                key_spec(command.access, 1, 0),
                counted_key_spec(Access::Read),
            ]
        }
    };
    key_specs.push(no_key_spec());
    let mut syntax = Syntax::default();
    let version = raw::RedisModuleCommandInfoVersion {
        version: 1,
        sizeof_historyentry: size_of::<raw::RedisModuleCommandHistoryEntry>(),
        sizeof_keyspec: size_of::<RedisModuleCommandKeySpec>(),
        sizeof_arg: size_of::<RedisModuleCommandArg>(),
    };
    let info = raw::RedisModuleCommandInfo {
        version: &version,
        summary: command.summary.as_ptr(),
        complexity: command.complexity.as_ptr(),
        since: null(),
        history: null_mut(),
        tips: null(),
        arity: command.arity,
        key_specs: key_specs.as_mut_ptr(),
        args: syntax.array(command.params),
    };
    // SAFETY: everything that `info` points at outlives the call, which copies it.
    unsafe { raw::RedisModule_SetCommandInfo.is_none_or(|set| set(handle, &info) == OK) }
}
