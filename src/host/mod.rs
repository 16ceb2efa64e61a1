//! A safe layer over the server's C API. No other code in the module calls the server.
//!
//! The `redis-module` crate supplies the bindings. Its wrappers are left aside: they allocate for
//! every argument and reply, and panic on key types and error texts that servers really produce.

/// A function that every supported server has.
macro_rules! api {
    ($name:ident) => {
        match redis_module::raw::$name {
            Some(function) => function,
            None => unreachable!(concat!(stringify!($name), " is in every supported server")),
        }
    };
}

mod alloc;
mod change;
mod command;
mod config;
mod context;
mod datatype;
mod deferred;
mod defrag;
mod help;
mod key;
mod load;
mod log;
mod memory;
mod persist;
mod reply;
mod string;

pub use change::{Part, Replay};
pub use command::{Access, Command, Keys};
pub use config::Setting;
pub use context::Context;
pub use datatype::{Registration, Value};
pub use deferred::{SLOW_TO_FREE, drop_in_background};
pub use defrag::Defrag;
pub use help::Param;
pub use key::{Key, WritableKey};
pub use load::Loader;
pub use memory::machine_memory;
pub use persist::{AofWriter, Digest, RdbReader, RdbWriter};
pub use string::{Arg, OwnedArgs};

const OK: std::ffi::c_int = redis_module::raw::REDISMODULE_OK as _;
const FAILED: std::ffi::c_int = redis_module::raw::REDISMODULE_ERR as _;
