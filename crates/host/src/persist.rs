//! Writing and reading values: RDB files, DUMP payloads and AOF rewrites.

use std::ffi::CStr;
use std::ptr;

use bloomrange_base::{Chunk, RdbReader, RdbWriter, Result, Value, dump};
use redis_module::raw::RedisModuleIO;

use crate::huge_pages;
use crate::string::{Arg, OwnedString, Part, c_line, with_argv};

/// Lives only inside the callback that the server gave it to.
pub struct Stream(pub *mut RedisModuleIO);

impl RdbWriter for Stream {
    fn unsigned(&mut self, number: u64) {
        // SAFETY: the stream is live during the callback.
        unsafe { api!(RedisModule_SaveUnsigned)(self.0, number) }
    }

    fn double(&mut self, number: f64) {
        // SAFETY: the stream is live during the callback.
        unsafe { api!(RedisModule_SaveDouble)(self.0, number) }
    }

    fn bytes(&mut self, bytes: &[u8]) {
        // Redis 6.2 tries up to 11 bytes as a number, and reads on until it meets a non-digit.
        let terminated = (bytes.len() <= 11).then(|| [bytes, &[0]].concat());
        let start = terminated.as_deref().unwrap_or(bytes).as_ptr();
        // SAFETY: the stream is live during the callback.
        unsafe { api!(RedisModule_SaveStringBuffer)(self.0, start.cast(), bytes.len()) }
    }
}

impl RdbReader for Stream {
    fn unsigned(&mut self) -> Result<u64> {
        // SAFETY: the stream is live during the callback.
        self.checked(unsafe { api!(RedisModule_LoadUnsigned)(self.0) })
    }

    fn double(&mut self) -> Result<f64> {
        // SAFETY: the stream is live during the callback.
        self.checked(unsafe { api!(RedisModule_LoadDouble)(self.0) })
    }

    fn bytes(&mut self) -> Result<Box<[u8]>> {
        let mut length = 0;
        // SAFETY: the buffer is `length` bytes from the allocator that our boxes use.
        let bytes = unsafe {
            let start = api!(RedisModule_LoadStringBuffer)(self.0, &mut length);
            if start.is_null() || length == 0 {
                api!(RedisModule_Free)(start.cast());
                Box::default()
            } else {
                let start = huge_pages::advise(start.cast(), length);
                Box::from_raw(ptr::slice_from_raw_parts_mut(start, length))
            }
        };
        self.checked(bytes)
    }
}

impl Stream {
    fn checked<T>(&self, value: T) -> Result<T> {
        // SAFETY: the stream is live during the callback.
        match unsafe { api!(RedisModule_IsIOError)(self.0) } {
            0 => Ok(value),
            _ => Err("the data is damaged or cut short".into()),
        }
    }

    /// Writes the commands that rebuild a key.
    pub fn rewrite(&mut self, name: &Arg, value: &impl Value) {
        // The server keeps this name on its stack, and stops if a command tries to retain it.
        let name = OwnedString::new(name.bytes());
        let stored = value.stored_type();
        if !stored.has_chunks {
            let parts = [Part::Integer(0), Part::Bytes(&dump::payload(value))];
            return self.emit(c"RESTORE", &name, &parts);
        }
        let command = c_line(&format!("{}.LOADCHUNK", stored.prefix));
        for Chunk { cursor, data } in value.chunks() {
            self.emit(
                &command,
                &name,
                &[Part::Integer(cursor), Part::Bytes(&data)],
            );
        }
    }

    fn emit(&mut self, command: &CStr, name: &OwnedString, parts: &[Part<'_>]) {
        let (command, format) = (command.as_ptr(), c"v".as_ptr());
        // SAFETY: the stream and the strings are live, and "v" takes an array and its length.
        with_argv(name.as_raw(), parts, |argv| unsafe {
            api!(RedisModule_EmitAOF)(self.0, command, format, argv.as_ptr(), argv.len());
        });
    }
}
