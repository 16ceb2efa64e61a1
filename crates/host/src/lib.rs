//! A safe layer over the module API of Redis and Valkey. No other crate calls the server.
//!
//! A module is a list of [`Family`] values, given to [`export_module!`]. A command gets a
//! [`Context`], which opens keys, and replies through the [`Call`] inside it.
//!
//! The `redis-module` crate supplies the bindings. Its wrappers are left aside: they allocate for
//! every argument and reply, and panic on key types and error texts that servers really produce.

#[macro_use]
mod api;

mod admission;
mod agenda;
mod alloc;
mod background;
mod call;
mod callbacks;
mod change;
mod command;
mod config;
mod context;
mod copy_replay;
mod datatype;
mod defrag;
mod entry;
mod evictable;
mod family;
mod help;
mod huge_pages;
mod info;
mod key;
mod load;
mod log;
mod machine;
mod ownership;
mod param;
mod persist;
mod registry;
mod reply;
mod scan;
mod search;
mod second_load;
mod server_info;
mod slot_import;
mod string;
mod upkeep;

pub use background::discard;
pub use call::Call;
pub use change::{Change, Replay, Write};
pub use command::{Access, Command, Keys};
pub use config::Setting;
pub use context::{Context, Source};
pub use datatype::Type;
pub use entry::Entry;
pub use family::{Family, Module, Switch};
pub use info::Counter;
pub use key::{Key, KeyMut};
pub use machine::MaxBytes;
pub use param::Param;
pub use registry::Policy;
pub use string::{Arg, OwnedArgs, Part};

/// The arguments after a command's name.
pub type Args<'a> = bloomrange_base::Args<'a, Arg>;

/// What this crate's macros expand to.
#[doc(hidden)]
pub mod expansion {
    pub use redis_module::raw::{RedisModuleCtx, RedisModuleString};

    pub use crate::alloc::ServerAllocator;
    pub use crate::entry::Listed;
    pub use crate::load::load;
}
