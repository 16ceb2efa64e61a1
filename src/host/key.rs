//! An open key, and its value as one of our types.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use redis_module::raw::{self, RedisModuleKey};

use super::datatype::hand_over;
use super::{Arg, Context, Value};
use crate::error::{Error, Result};

/// While a key is open for writing, its name must not be opened a second time.
pub struct Key<'a> {
    /// Null for a missing key that was opened for reading.
    handle: *mut RedisModuleKey,
    context: PhantomData<&'a Context>,
}

/// A key open for writing. Changing it tells nobody: call `Context::announce`.
pub struct WritableKey<'a>(Key<'a>);

impl Context {
    #[inline]
    pub fn read(&self, name: &Arg) -> Key<'_> {
        self.open(name, raw::REDISMODULE_READ)
    }

    #[inline]
    pub fn write(&self, name: &Arg) -> WritableKey<'_> {
        WritableKey(self.open(name, raw::REDISMODULE_READ | raw::REDISMODULE_WRITE))
    }

    #[inline]
    fn open(&self, name: &Arg, mode: u32) -> Key<'_> {
        // SAFETY: the context and the name are live.
        let handle = unsafe { api!(RedisModule_OpenKey)(self.0, name.0, mode.cast_signed()) };
        Key {
            handle,
            context: PhantomData,
        }
    }
}

impl Key<'_> {
    /// `None` for a missing key, and `WrongType` for a key of any other type.
    #[inline]
    pub fn get<T: Value>(&self) -> Result<Option<&T>> {
        // SAFETY: the value lives while the key is open.
        Ok(self.pointer::<T>()?.map(|value| unsafe { &*value }))
    }

    fn is_missing(&self) -> bool {
        // SAFETY: the function takes a null key.
        unsafe { api!(RedisModule_KeyType)(self.handle) as isize == raw::REDISMODULE_KEYTYPE_EMPTY }
    }

    #[inline]
    fn pointer<T: Value>(&self) -> Result<Option<*mut T>> {
        // SAFETY: each function takes a null key, and a value registered as `T` is a `T`.
        unsafe {
            let found = api!(RedisModule_ModuleTypeGetType)(self.handle);
            if !found.is_null() && T::registrations().iter().any(|kind| kind.handle() == found) {
                Ok(Some(
                    api!(RedisModule_ModuleTypeGetValue)(self.handle).cast(),
                ))
            } else if self.is_missing() {
                Ok(None)
            } else {
                Err(Error::WrongType)
            }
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

impl WritableKey<'_> {
    #[inline]
    pub fn get_mut<T: Value>(&mut self) -> Result<Option<Changing<'_, T>>> {
        // SAFETY: the value lives while the key is open, and the key is borrowed exclusively.
        let value = self.0.pointer::<T>()?.map(|value| unsafe { &mut *value });
        Ok(value.map(|value| Changing {
            memory_before: value.memory(),
            value,
        }))
    }

    /// Stores the value in place of whatever was there, and keeps the key's TTL.
    pub fn set<T: Value>(&mut self, value: T) {
        let (key, kind) = (self.0.handle, value.registration().handle());
        // SAFETY: the key is open for writing, and the server takes over the box.
        unsafe {
            let (get_expiry, set_expiry) = raw::RedisModule_GetAbsExpire
                .zip(raw::RedisModule_SetAbsExpire)
                .unwrap_or((api!(RedisModule_GetExpire), api!(RedisModule_SetExpire)));
            // Redis 8.8 crashes when asked for the expiry of a missing key.
            let expiry = (!self.is_missing()).then(|| get_expiry(key));
            api!(RedisModule_ModuleTypeSetValue)(key, kind, hand_over(value));
            if let Some(expiry @ 0..) = expiry {
                set_expiry(key, expiry);
            }
        }
    }

    /// Removes the key. A large value is freed in the background.
    pub fn unlink(&mut self) {
        // SAFETY: the key is open for writing.
        unsafe { api!(RedisModule_UnlinkKey)(self.0.handle) };
    }
}

impl<'a> Deref for WritableKey<'a> {
    type Target = Key<'a>;

    fn deref(&self) -> &Key<'a> {
        &self.0
    }
}

/// A value borrowed for change. It keeps the memory total in `INFO` right.
pub struct Changing<'a, T: Value> {
    value: &'a mut T,
    memory_before: usize,
}

impl<T: Value> Deref for Changing<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value
    }
}

impl<T: Value> DerefMut for Changing<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.value
    }
}

impl<T: Value> Drop for Changing<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.value
            .registration()
            .resized(self.memory_before, self.value.memory());
    }
}
