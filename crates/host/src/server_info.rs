//! What the server says in `INFO`. Each section takes microseconds, so never read one per item.

use std::ffi::CStr;
use std::ptr::null_mut;

use redis_module::raw::RedisModuleServerInfoData;

pub struct Section(*mut RedisModuleServerInfoData);

impl Section {
    pub fn read(name: &CStr) -> Self {
        // SAFETY: the function needs no context.
        Self(unsafe { api!(RedisModule_GetServerInfo)(null_mut(), name.as_ptr()) })
    }

    /// Zero for a field that is missing.
    pub fn number(&self, field: &CStr) -> u64 {
        // SAFETY: the section is live, and the error flag is optional.
        unsafe { api!(RedisModule_ServerInfoGetFieldUnsigned)(self.0, field.as_ptr(), null_mut()) }
    }

    pub fn text(&self, field: &CStr) -> &[u8] {
        // SAFETY: the text lives as long as the section.
        unsafe {
            let text = api!(RedisModule_ServerInfoGetFieldC)(self.0, field.as_ptr());
            if text.is_null() {
                b""
            } else {
                CStr::from_ptr(text).to_bytes()
            }
        }
    }
}

impl Drop for Section {
    fn drop(&mut self) {
        // SAFETY: freed once, with the context that it was made with.
        unsafe { api!(RedisModule_FreeServerInfo)(null_mut(), self.0) }
    }
}
