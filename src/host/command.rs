//! Commands: the row that describes one, its registration, and the way in from the server.

use std::ffi::{CStr, CString, c_int};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use redis_module::raw::{self, RedisModuleCtx, RedisModuleString};

use super::log::contain;
use super::{Arg, Context, FAILED, Loader, OK, Param, help};
use crate::error::{Error, Result};

pub struct Command {
    /// In lower case.
    pub name: &'static CStr,
    /// Gets the arguments after the name, and checks their number itself: Redis 6.2 does not.
    /// It either replies or returns an error, never both.
    pub run: fn(&Context, &[Arg]) -> Result,
    /// Counts the name. A negative number means "at least".
    pub arity: i32,
    pub access: Access,
    /// Whether the time is constant or logarithmic.
    pub fast: bool,
    pub keys: Keys,
    pub summary: &'static CStr,
    pub complexity: &'static CStr,
    pub params: &'static [Param],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    /// May take memory, so it is refused above `maxmemory`.
    Write,
    /// Only gives memory back, so it is allowed above `maxmemory`.
    Delete,
}

#[derive(Clone, Copy)]
pub enum Keys {
    First,
    /// Every argument from the second on.
    AfterFirst,
    /// The first is written, and the rest are read.
    DestinationAndSources,
}

type Entry = unsafe extern "C" fn(*mut RedisModuleCtx, *mut *mut RedisModuleString, c_int) -> c_int;

macro_rules! entries {
    ($($slot:literal)*) => { &[$(enter::<$slot>),*] };
}

/// The server passes a command's function no data of ours, so each command gets its own.
const ENTRIES: &[Entry] =
    entries!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);

static SLOTS: [AtomicPtr<Command>; ENTRIES.len()] =
    [const { AtomicPtr::new(std::ptr::null_mut()) }; ENTRIES.len()];

unsafe extern "C" fn enter<const SLOT: usize>(
    context: *mut RedisModuleCtx,
    argv: *mut *mut RedisModuleString,
    argc: c_int,
) -> c_int {
    // SAFETY: the slot got a static row before the server learnt of this function, and the
    // arguments outlive the call.
    let (command, args) = unsafe { (&*SLOTS[SLOT].load(Relaxed), Arg::list(argv, argc)) };
    dispatch(
        command,
        &Context(context),
        args.get(1..).unwrap_or_default(),
    );
    OK
}

fn dispatch(command: &Command, context: &Context, args: &[Arg]) {
    match contain(|| (command.run)(context, args)) {
        Some(Ok(())) => {}
        Some(Err(Error::Text(line))) => context.reply_error(&line),
        Some(Err(Error::WrongType)) => {
            context
                .reply_error("WRONGTYPE Operation against a key holding the wrong kind of value");
        }
        Some(Err(Error::Arity)) => context.reply_error(&format!(
            "ERR wrong number of arguments for '{}' command",
            command.name.to_string_lossy()
        )),
        None => context.reply_error("ERR bloomrange met an internal error; see the server's log"),
    }
}

impl Loader {
    /// Registers the commands, in an ACL category of their own where the server allows one.
    pub fn register_commands(&mut self, category: &CStr, commands: &'static [Command]) -> Result {
        // SAFETY: the module is loading.
        let has_category = unsafe {
            raw::RedisModule_AddACLCategory
                .is_some_and(|add| add(self.context.0, category.as_ptr()) == OK)
        };
        for command in commands {
            self.create(command)?;
            self.describe(command, has_category.then_some(category))?;
        }
        Ok(())
    }

    fn create(&mut self, command: &'static Command) -> Result {
        let (Some(slot), Some(&entry)) = (SLOTS.get(self.commands), ENTRIES.get(self.commands))
        else {
            return Err("there are more commands than entry points".into());
        };
        slot.store(std::ptr::from_ref(command).cast_mut(), Relaxed);
        self.commands += 1;

        let access = match command.access {
            Access::Read => "readonly",
            Access::Write => "write deny-oom",
            Access::Delete => "write",
        };
        let flags = words(&[access, if command.fast { "fast" } else { "" }]);
        let (first, last) = match command.keys {
            Keys::First => (1, 1),
            Keys::AfterFirst => (2, -1),
            Keys::DestinationAndSources => (1, -1),
        };
        let (context, name) = (self.context.0, command.name.as_ptr());
        // SAFETY: the module is loading, and the server copies the texts.
        let status = unsafe {
            api!(RedisModule_CreateCommand)(
                context,
                name,
                Some(entry),
                flags.as_ptr(),
                first,
                last,
                1,
            )
        };
        match status {
            FAILED => Err(format!("the command {:?} is taken", command.name).into()),
            _ => Ok(()),
        }
    }

    /// Help, key permissions and ACL categories, as far as this server takes them.
    fn describe(&self, command: &Command, category: Option<&CStr>) -> Result {
        let categories = words(&[
            if command.access == Access::Read {
                "read"
            } else {
                "write"
            },
            if command.fast { "fast" } else { "slow" },
            &category.unwrap_or_default().to_string_lossy(),
        ]);
        // SAFETY: the module is loading, and has just created this command.
        let described = unsafe {
            let Some(get_command) = raw::RedisModule_GetCommand else {
                return Ok(());
            };
            let handle = get_command(self.context.0, command.name.as_ptr());
            help::describe(handle, command)
                && raw::RedisModule_SetCommandACLCategories
                    .is_none_or(|set| set(handle, categories.as_ptr()) == OK)
        };
        match described {
            true => Ok(()),
            false => {
                Err(format!("the server refused the description of {:?}", command.name).into())
            }
        }
    }
}

fn words(words: &[&str]) -> CString {
    CString::new(words.join(" ").trim_end()).unwrap_or_default()
}
