//! Writing and reading values: RDB files and DUMP payloads, AOF rewrites, and digests.

use std::ffi::CStr;
use std::ptr;

use redis_module::raw::{RedisModuleDigest, RedisModuleIO, RedisModuleString};

use super::change::with_argv;
use super::string::OwnedString;
use super::{Arg, Part};
use crate::error::Result;

pub struct RdbWriter(pub(super) *mut RedisModuleIO);

impl RdbWriter {
    pub fn unsigned(&mut self, number: u64) {
        // SAFETY: the stream is live during the callback.
        unsafe { api!(RedisModule_SaveUnsigned)(self.0, number) }
    }

    pub fn double(&mut self, number: f64) {
        // SAFETY: the stream is live during the callback.
        unsafe { api!(RedisModule_SaveDouble)(self.0, number) }
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        // Redis 6.2 tries up to 11 bytes as a number, and reads on until it meets a non-digit.
        let terminated = (bytes.len() <= 11).then(|| [bytes, &[0]].concat());
        let start = terminated.as_deref().unwrap_or(bytes).as_ptr();
        // SAFETY: the stream is live during the callback.
        unsafe { api!(RedisModule_SaveStringBuffer)(self.0, start.cast(), bytes.len()) }
    }
}

pub struct RdbReader(pub(super) *mut RedisModuleIO);

impl RdbReader {
    pub fn unsigned(&mut self) -> Result<u64> {
        // SAFETY: the stream is live during the callback.
        self.checked(unsafe { api!(RedisModule_LoadUnsigned)(self.0) })
    }

    pub fn double(&mut self) -> Result<f64> {
        // SAFETY: the stream is live during the callback.
        self.checked(unsafe { api!(RedisModule_LoadDouble)(self.0) })
    }

    /// Adopts the server's buffer: a copy would double the peak memory.
    pub fn bytes(&mut self) -> Result<Box<[u8]>> {
        let mut length = 0;
        // SAFETY: the buffer is `length` bytes from the allocator that our boxes use.
        let bytes = unsafe {
            let start = api!(RedisModule_LoadStringBuffer)(self.0, &mut length);
            if start.is_null() || length == 0 {
                api!(RedisModule_Free)(start.cast());
                Box::default()
            } else {
                Box::from_raw(ptr::slice_from_raw_parts_mut(start.cast::<u8>(), length))
            }
        };
        self.checked(bytes)
    }

    fn checked<T>(&self, value: T) -> Result<T> {
        // SAFETY: the stream is live during the callback.
        match unsafe { api!(RedisModule_IsIOError)(self.0) } {
            0 => Ok(value),
            _ => Err("the data is damaged or cut short".into()),
        }
    }
}

pub struct AofWriter {
    pub(super) io: *mut RedisModuleIO,
    pub(super) key: *mut RedisModuleString,
}

impl AofWriter {
    /// Writes a command on the value's key; the parts follow the key.
    pub fn emit(&mut self, command: &'static CStr, parts: &[Part<'_>]) {
        let (command, format) = (command.as_ptr(), c"v".as_ptr());
        // The server keeps this key's name on its stack, and stops if "v" tries to retain it.
        let key = OwnedString::new(Arg(self.key).bytes());
        // SAFETY: the stream and the strings are live, and "v" takes an array and its length.
        with_argv(key.as_raw(), parts, |argv| unsafe {
            api!(RedisModule_EmitAOF)(self.io, command, format, argv.as_ptr(), argv.len());
        });
    }
}

/// One ordered sequence in `DEBUG DIGEST`.
pub struct Digest(pub(super) *mut RedisModuleDigest);

impl Digest {
    pub fn bytes(&mut self, bytes: &[u8]) {
        let start = bytes.as_ptr().cast();
        // SAFETY: the digest is live during the callback.
        unsafe { api!(RedisModule_DigestAddStringBuffer)(self.0, start, bytes.len()) }
    }
}
