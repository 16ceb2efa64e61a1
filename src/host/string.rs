//! The server's strings: borrowed as arguments, and made for calls that want one.

use std::ffi::{CString, c_char, c_int};
use std::ptr::null_mut;
use std::slice;

use redis_module::raw::RedisModuleString;

/// One argument of a command. It is only ever seen by reference, for as long as the call lasts.
#[repr(transparent)]
pub struct Arg(pub(super) *mut RedisModuleString);

impl Arg {
    /// # Safety
    /// `argv` points at `argc` strings that outlive `'a`.
    pub(super) unsafe fn list<'a>(argv: *mut *mut RedisModuleString, argc: c_int) -> &'a [Arg] {
        match usize::try_from(argc) {
            // SAFETY: `Arg` is a transparent wrapper of the pointer.
            Ok(count @ 1..) => unsafe { slice::from_raw_parts(argv.cast(), count) },
            _ => &[],
        }
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        let mut length = 0;
        // SAFETY: the server keeps the string alive and unchanged while it is borrowed.
        unsafe {
            let start = api!(RedisModule_StringPtrLen)(self.0, &mut length);
            slice::from_raw_parts(start.cast(), length)
        }
    }
}

impl AsRef<[u8]> for Arg {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self.bytes()
    }
}

pub(super) struct OwnedString(*mut RedisModuleString);

impl OwnedString {
    pub fn new(bytes: &[u8]) -> Self {
        let start = bytes.as_ptr().cast::<c_char>();
        // SAFETY: the server copies the bytes, and needs no context for that.
        Self(unsafe { api!(RedisModule_CreateString)(null_mut(), start, bytes.len()) })
    }

    pub fn as_raw(&self) -> *mut RedisModuleString {
        self.0
    }

    pub fn into_raw(self) -> *mut RedisModuleString {
        std::mem::ManuallyDrop::new(self).0
    }
}

impl Drop for OwnedString {
    fn drop(&mut self) {
        // SAFETY: this gives up the one reference that `new` took.
        unsafe { api!(RedisModule_FreeString)(null_mut(), self.0) }
    }
}

/// Arguments of our own, for a command that is replayed again and again.
pub struct OwnedArgs(Vec<Arg>);

impl<'a> FromIterator<&'a str> for OwnedArgs {
    fn from_iter<I: IntoIterator<Item = &'a str>>(words: I) -> Self {
        Self(
            words
                .into_iter()
                .map(|word| Arg(OwnedString::new(word.as_bytes()).into_raw()))
                .collect(),
        )
    }
}

impl std::ops::Deref for OwnedArgs {
    type Target = [Arg];

    fn deref(&self) -> &[Arg] {
        &self.0
    }
}

impl Drop for OwnedArgs {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|arg| drop(OwnedString(arg.0)));
    }
}

/// One line of C text: no control character can end it early or start another.
pub(super) fn c_line(text: &str) -> CString {
    CString::new(text.replace(char::is_control, " ")).unwrap_or_default()
}
