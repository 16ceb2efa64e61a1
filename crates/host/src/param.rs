//! A command's syntax, as `COMMAND DOCS` gives it.

use std::ffi::CStr;

use redis_module::raw;

/// One element of a command's syntax, from which redis-cli draws its hints.
#[derive(Clone, Copy)]
pub struct Param {
    pub(crate) name: &'static CStr,
    pub(crate) kind: raw::RedisModuleCommandArgType,
    pub(crate) keyword: Option<&'static CStr>,
    pub(crate) flags: u32,
    pub(crate) children: &'static [Param],
}

impl Param {
    pub const KEY: Self = Self::key(c"key");

    const fn new(name: &'static CStr, kind: raw::RedisModuleCommandArgType) -> Self {
        Self {
            name,
            kind,
            keyword: None,
            flags: 0,
            children: &[],
        }
    }

    pub const fn key(name: &'static CStr) -> Self {
        Self::new(
            name,
            raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_KEY,
        )
    }

    pub const fn string(name: &'static CStr) -> Self {
        Self::new(
            name,
            raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_STRING,
        )
    }

    pub const fn integer(name: &'static CStr) -> Self {
        Self::new(
            name,
            raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_INTEGER,
        )
    }

    pub const fn double(name: &'static CStr) -> Self {
        Self::new(
            name,
            raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_DOUBLE,
        )
    }

    /// A keyword with no value.
    pub const fn flag(keyword: &'static CStr) -> Self {
        Self::new(
            keyword,
            raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_PURE_TOKEN,
        )
        .after(keyword)
    }

    pub const fn one_of(name: &'static CStr, children: &'static [Param]) -> Self {
        Self {
            children,
            ..Self::new(
                name,
                raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_ONEOF,
            )
        }
    }

    pub const fn block(name: &'static CStr, children: &'static [Param]) -> Self {
        Self {
            children,
            ..Self::new(
                name,
                raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_BLOCK,
            )
        }
    }

    pub const fn after(self, keyword: &'static CStr) -> Self {
        Self {
            keyword: Some(keyword),
            ..self
        }
    }

    pub const fn optional(self) -> Self {
        Self {
            flags: self.flags | raw::REDISMODULE_CMD_ARG_OPTIONAL,
            ..self
        }
    }

    pub const fn repeated(self) -> Self {
        Self {
            flags: self.flags | raw::REDISMODULE_CMD_ARG_MULTIPLE,
            ..self
        }
    }
}
