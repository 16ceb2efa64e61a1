//! Replies, streamed straight into the client's buffer. Redis 6.2 gets the RESP2 shapes.

use std::ffi::{CStr, c_long};

use bloomrange_base::Chunk;
use redis_module::raw;

use crate::call::Call;
use crate::string::c_line;

impl Call {
    #[inline]
    pub fn reply_ok(&self) {
        self.reply_status(c"OK");
    }

    /// Only for our own words: users' bytes go through `reply_bytes`.
    pub fn reply_status(&self, status: &'static CStr) {
        // SAFETY: the context is live, and the text is NUL-terminated.
        unsafe { api!(RedisModule_ReplyWithSimpleString)(self.raw, status.as_ptr()) };
    }

    /// An error in one place of an array. A refused command returns its `Error` instead.
    pub fn reply_error(&self, line: &str) {
        // SAFETY: the context is live, and the text is NUL-terminated.
        unsafe { api!(RedisModule_ReplyWithError)(self.raw, c_line(line).as_ptr()) };
    }

    #[inline]
    pub fn reply_bytes(&self, bytes: &[u8]) {
        let start = bytes.as_ptr().cast();
        // SAFETY: the context is live, and the server copies the bytes.
        unsafe { api!(RedisModule_ReplyWithStringBuffer)(self.raw, start, bytes.len()) };
    }

    #[inline]
    pub fn reply_integer(&self, number: u64) {
        self.reply_signed(i64::try_from(number).unwrap_or(i64::MAX));
    }

    #[inline]
    pub fn reply_signed(&self, number: i64) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithLongLong)(self.raw, number) };
    }

    pub fn reply_double(&self, number: f64) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithDouble)(self.raw, number) };
    }

    #[inline]
    pub fn reply_bool(&self, answer: bool) {
        // SAFETY: the context is live.
        unsafe {
            match raw::RedisModule_ReplyWithBool {
                Some(reply) => reply(self.raw, answer.into()),
                None => api!(RedisModule_ReplyWithLongLong)(self.raw, answer.into()),
            }
        };
    }

    #[inline]
    pub fn reply_nil(&self) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithNull)(self.raw) };
    }

    /// The reply to `SCANDUMP`.
    pub fn reply_chunk(&self, chunk: &Chunk) {
        self.reply_array(2);
        self.reply_integer(chunk.cursor);
        self.reply_bytes(&chunk.data);
    }

    /// Exactly `length` replies must follow.
    #[inline]
    pub fn reply_array(&self, length: usize) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithArray)(self.raw, length as c_long) };
    }

    /// Exactly `pairs` names and values must follow.
    #[inline]
    pub fn reply_map(&self, pairs: usize) {
        // SAFETY: the context is live.
        unsafe {
            match raw::RedisModule_ReplyWithMap {
                Some(reply) => reply(self.raw, pairs as c_long),
                None => api!(RedisModule_ReplyWithArray)(self.raw, 2 * pairs as c_long),
            }
        };
    }
}
