//! An open key, and its value as one of our types.

use std::any::TypeId;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::null;

use bloomrange_base::{Error, Result, Value, quoted};
use redis_module::raw::{self, RedisModuleKey};

use crate::call::Call;
use crate::ownership::hand_over;
use crate::registry::{self, Footprint, Registered};
use crate::string::Arg;
use crate::{agenda, log};

pub struct Key<'a> {
    /// Null for a missing key that was opened for reading.
    handle: *mut RedisModuleKey,
    call: PhantomData<&'a Call>,
}

impl<'a> Key<'a> {
    /// # Safety
    /// While the key is open, nothing else changes or frees its value.
    #[inline]
    pub(crate) unsafe fn open(call: &'a Call, name: &Arg, mode: u32) -> Self {
        Self {
            // SAFETY: the context and the name are live.
            handle: unsafe { api!(RedisModule_OpenKey)(call.raw, name.0, mode.cast_signed()) },
            call: PhantomData,
        }
    }

    /// `None` for a missing key, and `WrongType` for a key of any other type.
    #[inline]
    pub fn get<T: Value>(&self) -> Result<Option<&T>> {
        // SAFETY: the value is a `T`, and lives while the key is open.
        Ok(self.find::<T>()?.map(|(value, _)| unsafe { &*value }))
    }

    /// Whether there is no key of any type under this name.
    pub fn is_missing(&self) -> bool {
        // SAFETY: the function takes a null key.
        unsafe { api!(RedisModule_KeyType)(self.handle) as isize == raw::REDISMODULE_KEYTYPE_EMPTY }
    }

    /// When the key's TTL ends, in Unix milliseconds.
    pub fn expiry(&self) -> Option<u64> {
        // Redis 8.8 crashes when asked for the expiry of a missing key.
        if self.is_missing() {
            return None;
        }
        // SAFETY: the key is open.
        let expiry = unsafe {
            match raw::RedisModule_GetAbsExpire {
                Some(absolute) => absolute(self.handle),
                None => match api!(RedisModule_GetExpire)(self.handle) {
                    ..0 => -1,
                    left => left + api!(RedisModule_Milliseconds)(),
                },
            }
        };
        expiry.try_into().ok()
    }

    #[inline]
    pub(crate) fn registered(&self) -> Option<&'static Registered> {
        // SAFETY: the function takes a null key.
        registry::by_handle(unsafe { api!(RedisModule_ModuleTypeGetType)(self.handle) })
    }

    #[inline]
    pub(crate) fn address(&self) -> *mut c_void {
        // SAFETY: the function takes a null key.
        unsafe { api!(RedisModule_ModuleTypeGetValue)(self.handle) }
    }

    #[inline]
    fn find<T: Value>(&self) -> Result<Option<(*mut T, &'static Registered)>> {
        match self.registered() {
            Some(registered) if registered.rust_type == TypeId::of::<T>() => {
                Ok(Some((self.address().cast(), registered)))
            }
            _ if self.is_missing() => Ok(None),
            _ => Err(Error::WrongType),
        }
    }
}

impl Drop for Key<'_> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: closed once; the server accepts null.
        unsafe { api!(RedisModule_CloseKey)(self.handle) }
    }
}

/// The one key that is open for writing.
pub struct KeyMut<'a> {
    key: Key<'a>,
    call: &'a Call,
    name: &'a Arg,
    /// The type of the value that `call.lent` points at, and how that value was when it was lent.
    loan: Option<(&'static Registered, Footprint)>,
    is_touched: bool,
    is_removed: bool,
}

impl<'a> KeyMut<'a> {
    /// # Safety
    /// No other handle of this key is used while this one is open.
    #[inline]
    pub(crate) unsafe fn open(call: &'a Call, name: &'a Arg, flags: u32) -> Self {
        let mode = raw::REDISMODULE_READ | raw::REDISMODULE_WRITE | flags;
        Self {
            // SAFETY: as above.
            key: unsafe { Key::open(call, name, mode) },
            call,
            name,
            loan: None,
            is_touched: false,
            is_removed: false,
        }
    }

    /// `None` for a missing key, and `WrongType` for a key of any other type.
    #[inline(always)]
    pub fn get_mut<T: Value>(&mut self) -> Result<Option<&mut T>> {
        self.end_loan();
        let Some((pointer, registered)) = self.key.find::<T>()? else {
            return Ok(None);
        };
        // SAFETY: the value is a `T`, and this key, its only handle, is borrowed exclusively.
        let value = unsafe { &mut *pointer };
        self.call.lent.set(pointer.cast());
        (self.loan, self.is_touched) = (Some((registered, Footprint::of(value))), true);
        Ok(Some(value))
    }

    /// Stores the value in place of whatever was there, and keeps the key's TTL.
    pub fn set<T: Value>(&mut self, value: T) {
        self.end_loan();
        let (expiry, registered) = (self.expiry(), registry::of::<T>(value.stored_type()));
        let value = hand_over(value, self.call.database(), self.name);
        (self.is_touched, self.is_removed) = (true, false);
        // SAFETY: the key is open for writing, and the server takes over the box.
        unsafe {
            api!(RedisModule_ModuleTypeSetValue)(self.key.handle, registered.handle(), value)
        };
        expiry
            .into_iter()
            .for_each(|expiry| self.set_expiry(expiry));
    }

    /// Gives the key a TTL that ends at this Unix millisecond.
    pub fn set_expiry(&mut self, expiry: u64) {
        let expiry = i64::try_from(expiry).unwrap_or(i64::MAX);
        // SAFETY: the key is open for writing.
        unsafe {
            match raw::RedisModule_SetAbsExpire {
                Some(absolute) => absolute(self.key.handle, expiry),
                None => {
                    let left = expiry - api!(RedisModule_Milliseconds)();
                    api!(RedisModule_SetExpire)(self.key.handle, left.max(0))
                }
            }
        };
    }

    /// Removes the key, as the server does with a set that has lost its last element.
    pub fn remove(&mut self) {
        self.end_loan();
        (self.is_touched, self.is_removed) = (true, true);
        // SAFETY: the key is open for writing.
        unsafe { api!(RedisModule_UnlinkKey)(self.key.handle) };
    }

    pub(crate) fn is_removed(&self) -> bool {
        self.is_removed
    }

    /// Brings the totals in `INFO` and the agenda up to date with the value that was lent.
    #[inline(always)]
    fn end_loan(&mut self) {
        let Some((registered, before)) = self.loan.take() else {
            return;
        };
        let value = self.call.lent.replace(null());
        // SAFETY: the value is still the key's, and its borrow has ended.
        let after = unsafe { (registered.footprint)(value) };
        registered.resized(before.bytes, after.bytes);
        match (before.next_expiry, after.next_expiry) {
            (Some(_), None) => agenda::cancel(value),
            // An appointment that is too early costs only a look.
            (before, Some(due)) if before.is_none_or(|before| due < before) => {
                agenda::schedule(value, due, self.call.database(), self.name);
            }
            _ => {}
        }
    }
}

impl<'a> Deref for KeyMut<'a> {
    type Target = Key<'a>;

    fn deref(&self) -> &Key<'a> {
        &self.key
    }
}

impl Drop for KeyMut<'_> {
    /// A value that a panic left half changed would give wrong answers, and be saved over the good
    /// copy. Stopping here loses nothing: the command has reached no replica and no file.
    #[inline(always)]
    fn drop(&mut self) {
        if self.is_touched && std::thread::panicking() {
            let name = quoted(self.name.bytes());
            log::abort(&format!(
                "stopping, so that the key {name} is not kept half changed"
            ));
        }
        self.end_loan();
    }
}
