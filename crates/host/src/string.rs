//! The server's strings: borrowed as arguments, and made for calls that want one.

use std::ffi::{CString, c_char, c_int};
use std::ptr::null_mut;
use std::slice;

use redis_module::raw::RedisModuleString;
use smallvec::SmallVec;

/// One argument of a command. It is only ever seen by reference, for as long as the call lasts.
#[repr(transparent)]
pub struct Arg(pub(crate) *mut RedisModuleString);

impl Arg {
    /// # Safety
    /// `argv` points at `argc` strings that outlive `'a`.
    pub(crate) unsafe fn list<'a>(argv: *mut *mut RedisModuleString, argc: c_int) -> &'a [Arg] {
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

#[repr(transparent)]
pub(crate) struct OwnedString(*mut RedisModuleString);

impl OwnedString {
    pub fn new(bytes: &[u8]) -> Self {
        let start = bytes.as_ptr().cast::<c_char>();
        // SAFETY: the server copies the bytes, and needs no context for that.
        Self(unsafe { api!(RedisModule_CreateString)(null_mut(), start, bytes.len()) })
    }

    pub fn as_raw(&self) -> *mut RedisModuleString {
        self.0
    }

    pub fn as_arg(&self) -> &Arg {
        // SAFETY: both are transparent wrappers of the pointer.
        unsafe { &*std::ptr::from_ref(self).cast() }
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

/// Some of the arguments of a command that is written for replicas or the AOF.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    Args(&'a [Arg]),
    Bytes(&'a [u8]),
    /// An argument for each.
    Items(&'a [&'a [u8]]),
    Integer(u64),
}

/// Lends `call` the key's name and the parts, as the server's strings.
pub(crate) fn with_argv<T>(
    key: *mut RedisModuleString,
    parts: &[Part<'_>],
    call: impl FnOnce(&[*mut RedisModuleString]) -> T,
) -> T {
    let mut owned = SmallVec::<[OwnedString; 4]>::new();
    let mut own = |bytes: &[u8]| {
        owned.push(OwnedString::new(bytes));
        owned[owned.len() - 1].as_raw()
    };
    let mut argv = SmallVec::<[_; 12]>::new();
    argv.push(key);
    for part in parts {
        match *part {
            Part::Args(args) => argv.extend(args.iter().map(|arg| arg.0)),
            Part::Bytes(bytes) => argv.push(own(bytes)),
            Part::Items(items) => argv.extend(items.iter().map(|item| own(item))),
            Part::Integer(number) => argv.push(own(itoa::Buffer::new().format(number).as_ref())),
        }
    }
    call(&argv)
}

/// One line of C text: no control character can end it early or start another.
pub(crate) fn c_line(text: &str) -> CString {
    CString::new(text.replace(char::is_control, " ")).unwrap_or_default()
}
