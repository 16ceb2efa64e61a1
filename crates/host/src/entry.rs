//! A command's registration, and the way into it from the server.

use std::ffi::{CStr, CString, c_int};

use bloomrange_base::{Args, Error, Result, Word, with_loose_integers};
use redis_module::raw::{self, RedisModuleCtx, RedisModuleString};

use crate::api::OK;
use crate::call::Call;
use crate::command::{Access, COUNT_POSITION, Command, Keys};
use crate::context::Context;
use crate::help;
use crate::log::contain;
use crate::string::{Arg, c_line};

/// Makes a family's list of commands from [`Command`] rows.
#[macro_export]
macro_rules! commands {
    ($($row:expr),* $(,)?) => {
        &[$({
            struct Row;
            impl $crate::expansion::Listed for Row {
                const COMMAND: &'static $crate::Command = &$row;
            }
            $crate::Entry::of::<Row>()
        }),*]
    };
}

/// The server passes a command's function no data of ours, so each row is a type, and gets a
/// function of its own.
pub trait Listed {
    const COMMAND: &'static Command;
}

/// A command with its function. See [`commands!`].
pub struct Entry {
    pub(crate) command: &'static Command,
    enter: unsafe extern "C" fn(*mut RedisModuleCtx, *mut *mut RedisModuleString, c_int) -> c_int,
}

unsafe extern "C" fn enter<Row: Listed>(
    context: *mut RedisModuleCtx,
    argv: *mut *mut RedisModuleString,
    argc: c_int,
) -> c_int {
    // SAFETY: the context and the arguments outlive the call.
    let (mut context, words) = unsafe { (Context(Call::new(context)), Arg::list(argv, argc)) };
    let command = Row::COMMAND;
    if has_counted_keys(command) && asks_for_keys(&context) {
        name_counted_keys(&context, command.keys, words);
        return OK;
    }
    // Later servers check the arity too, from the same row, but Redis 6.2 does not.
    if argc != command.arity && (command.arity > 0 || argc < -command.arity) {
        refuse(&context, command, Some(Error::Arity));
        return OK;
    }
    let outcome = contain(|| (command.run)(&mut context, Args::new(&words[1..])));
    if outcome != Some(Ok(())) {
        retry_or_refuse(&mut context, command, &words[1..], outcome);
    }
    OK
}

/// Release 0.1.0 took `+5` and `05` for numbers, so its AOFs and its replication stream may hold
/// them. A refused command has changed nothing, and can be tried again.
#[cold]
fn retry_or_refuse(
    context: &mut Context,
    command: &Command,
    args: &[Arg],
    mut outcome: Option<Result>,
) {
    let is_loose = |arg: &Arg| with_loose_integers(|| arg.integer()) != arg.integer();
    if outcome.is_some() && context.is_replayed() && args.iter().any(is_loose) {
        outcome = with_loose_integers(|| contain(|| (command.run)(context, Args::new(args))));
    }
    if outcome != Some(Ok(())) {
        refuse(context, command, outcome.and_then(Result::err));
    }
}

/// `None` is a panic.
#[cold]
fn refuse(call: &Call, command: &Command, error: Option<Error>) {
    let name = command.name.to_string_lossy();
    call.reply_error(&match error {
        Some(Error::Text(line)) => line,
        Some(Error::WrongType) => {
            "WRONGTYPE Operation against a key holding the wrong kind of value".into()
        }
        Some(Error::Arity) => format!("ERR wrong number of arguments for '{name}' command").into(),
        None => "ERR bloomrange met an internal error; see the server's log".into(),
    });
}

#[inline]
fn has_counted_keys(command: &Command) -> bool {
    matches!(command.keys, Keys::Counted | Keys::DestinationAndCounted)
}

/// The server calls such a command to learn which arguments are keys. Key specs are not enough:
/// cluster routing and client tracking do not read them.
fn asks_for_keys(call: &Call) -> bool {
    // SAFETY: the context is live.
    unsafe { api!(RedisModule_IsKeysPositionRequest)(call.raw) != 0 }
}

fn name_counted_keys(call: &Call, keys: Keys, words: &[Arg]) {
    let most = words.len() as i32 - 1 - COUNT_POSITION;
    let count = (words.get(COUNT_POSITION as usize)).and_then(|count| count.within(1..=most));
    let destination = (keys == Keys::DestinationAndCounted && words.len() > 1).then_some(1);
    let counted = (COUNT_POSITION + 1..).take(count.unwrap_or(0) as usize);
    for position in destination.into_iter().chain(counted) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_KeyAtPos)(call.raw, position) };
    }
}

impl Entry {
    #[doc(hidden)]
    pub const fn of<Row: Listed>() -> Self {
        Self {
            command: Row::COMMAND,
            enter: enter::<Row>,
        }
    }

    /// False if the name is taken.
    pub(crate) fn create(&self, loading: &Call) -> bool {
        let command = self.command;
        let access = match command.access {
            Access::Read => "readonly",
            Access::Write => "write deny-oom",
            Access::Delete => "write",
        };
        let flags = words(&[
            Some(access),
            command.fast.then_some("fast"),
            has_counted_keys(command).then_some("getkeys-api"),
        ]);
        let (first, last) = match command.keys {
            Keys::First | Keys::DestinationAndCounted => (1, 1),
            Keys::AfterFirst => (2, -1),
            Keys::DestinationAndSources => (1, -1),
            Keys::Counted => (COUNT_POSITION + 1, COUNT_POSITION + 1),
        };
        let (name, enter, flags) = (command.name.as_ptr(), Some(self.enter), flags.as_ptr());
        // SAFETY: the module is loading, and the server copies the texts.
        unsafe {
            api!(RedisModule_CreateCommand)(loading.raw, name, enter, flags, first, last, 1) == OK
        }
    }

    /// Gives help, key permissions and ACL categories, as far as this server takes them. False if
    /// it refuses them.
    pub(crate) fn describe(&self, loading: &Call, category: Option<&CStr>) -> bool {
        let command = self.command;
        let categories = words(&[
            Some(if command.access == Access::Read {
                "read"
            } else {
                "write"
            }),
            Some(if command.fast { "fast" } else { "slow" }),
            category.and_then(|category| category.to_str().ok()),
        ]);
        // SAFETY: the module is loading, and has just created this command.
        unsafe {
            raw::RedisModule_GetCommand.is_none_or(|get_command| {
                let handle = get_command(loading.raw, command.name.as_ptr());
                help::describe(handle, command)
                    && raw::RedisModule_SetCommandACLCategories
                        .is_none_or(|set| set(handle, categories.as_ptr()) == OK)
            })
        }
    }
}

fn words(words: &[Option<&str>]) -> CString {
    c_line(&Vec::from_iter(words.iter().flatten().copied()).join(" "))
}
