//! What a module is made of.

use std::ffi::CStr;

use crate::config::Setting;
use crate::datatype::Type;
use crate::entry::Entry;
use crate::info::Counter;
use crate::registry::Policy;

pub struct Module {
    pub name: &'static CStr,
    /// Such as `1.2.3`.
    pub version: &'static str,
    pub families: &'static [&'static Family],
}

/// Commands that belong together, with all that they need.
pub struct Family {
    /// The name of its ACL category.
    pub category: &'static CStr,
    pub commands: &'static [Entry],
    pub types: &'static [Type],
    pub settings: &'static [Setting],
    pub counters: &'static [&'static Counter],
    pub policy: Policy,
    pub switch: Option<&'static Switch>,
}

/// A setting that leaves families out, so that another module can have their names.
pub struct Switch {
    /// It cannot change once the module has loaded.
    pub setting: Setting,
    pub is_on: fn() -> bool,
    /// Follows the log's complaint that one of those names is taken.
    pub advice: &'static str,
}

impl Family {
    pub const EMPTY: Self = Self {
        category: c"",
        commands: &[],
        types: &[],
        settings: &[],
        counters: &[],
        policy: Policy {
            max_bytes: None,
            may_have_redisbloom_replicas: || false,
        },
        switch: None,
    };
}
