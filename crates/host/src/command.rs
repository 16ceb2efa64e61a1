//! The row that describes a command.

use std::ffi::CStr;

use bloomrange_base::{Args, Result};

use crate::context::Context;
use crate::param::Param;
use crate::string::Arg;

pub struct Command {
    /// In lower case.
    pub name: &'static CStr,
    /// Gets the arguments after the name, as many as `arity` asks for. It either replies or
    /// returns an error, never both.
    pub run: fn(&mut Context, Args<Arg>) -> Result,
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keys {
    First,
    /// Every argument from the second on.
    AfterFirst,
    /// The first is written, and the rest are read.
    DestinationAndSources,
    /// The second argument counts the keys that follow it.
    Counted,
    /// The first is written, and the second counts the keys that follow it, which are read.
    DestinationAndCounted,
}

/// Where a count of keys stands. The command's name is at 0.
pub(crate) const COUNT_POSITION: i32 = 2;
