//! Replies, streamed straight into the client's buffer. Redis 6.2 gets the RESP2 shapes.

use std::ffi::{CStr, c_long};

use redis_module::raw;

use super::Context;
use super::string::c_line;

impl Context {
    pub fn reply_ok(&self) {
        self.reply_status(c"OK");
    }

    /// Only for our own words: users' bytes go through `reply_bytes`.
    pub fn reply_status(&self, status: &'static CStr) {
        // SAFETY: the context is live, and the text is NUL-terminated.
        unsafe { api!(RedisModule_ReplyWithSimpleString)(self.0, status.as_ptr()) };
    }

    /// An error in one place of an array. A refused command returns its `Error` instead.
    pub fn reply_error(&self, line: &str) {
        // SAFETY: the context is live, and the text is NUL-terminated.
        unsafe { api!(RedisModule_ReplyWithError)(self.0, c_line(line).as_ptr()) };
    }

    #[inline]
    pub fn reply_bytes(&self, bytes: &[u8]) {
        let start = bytes.as_ptr().cast();
        // SAFETY: the context is live, and the server copies the bytes.
        unsafe { api!(RedisModule_ReplyWithStringBuffer)(self.0, start, bytes.len()) };
    }

    #[inline]
    pub fn reply_integer(&self, number: u64) {
        let number = i64::try_from(number).unwrap_or(i64::MAX);
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithLongLong)(self.0, number) };
    }

    pub fn reply_double(&self, number: f64) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithDouble)(self.0, number) };
    }

    #[inline]
    pub fn reply_bool(&self, answer: bool) {
        // SAFETY: the context is live.
        unsafe {
            match raw::RedisModule_ReplyWithBool {
                Some(reply) => reply(self.0, answer.into()),
                None => api!(RedisModule_ReplyWithLongLong)(self.0, answer.into()),
            }
        };
    }

    #[inline]
    pub fn reply_nil(&self) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithNull)(self.0) };
    }

    /// Exactly `length` replies must follow.
    #[inline]
    pub fn reply_array(&self, length: usize) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithArray)(self.0, length as c_long) };
    }

    /// Exactly `pairs` names and values must follow.
    #[inline]
    pub fn reply_map(&self, pairs: usize) {
        // SAFETY: the context is live.
        unsafe {
            match raw::RedisModule_ReplyWithMap {
                Some(reply) => reply(self.0, pairs as c_long),
                None => api!(RedisModule_ReplyWithArray)(self.0, 2 * pairs as c_long),
            }
        };
    }
}
