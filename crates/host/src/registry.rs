//! The types that have been registered, with the totals that `INFO` shows.

use std::any::TypeId;
use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bloomrange_base::{StoredType, Value};
use redis_module::raw::RedisModuleType;

use crate::machine::MaxBytes;

static REGISTERED: OnceLock<Vec<Registered>> = OnceLock::new();

/// What the host follows of a value as it changes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Footprint {
    pub bytes: u64,
    pub next_expiry: Option<u64>,
}

impl Footprint {
    #[inline]
    pub fn of(value: &impl Value) -> Self {
        Self {
            bytes: value.memory(),
            next_expiry: value.next_expiry(),
        }
    }
}

/// What settings say about a family's keys.
#[derive(Clone, Copy)]
pub struct Policy {
    /// The most that one key may take, if there is such a setting.
    pub max_bytes: Option<&'static MaxBytes>,
    /// Whether a replica may be running RedisBloom.
    pub may_have_redisbloom_replicas: fn() -> bool,
}

pub struct Registered {
    pub stored: &'static StoredType,
    pub rust_type: TypeId,
    /// The address of the server's record of the type.
    handle: usize,
    pub policy: Policy,
    /// Takes a live value of this type that nobody is changing.
    pub footprint: unsafe fn(*const c_void) -> Footprint,
    pub keys: AtomicU64,
    pub bytes: AtomicU64,
}

impl Registered {
    pub fn new<T: Value>(
        stored: &'static StoredType,
        handle: *mut RedisModuleType,
        policy: Policy,
    ) -> Self {
        Self {
            stored,
            rust_type: TypeId::of::<T>(),
            handle: handle.expose_provenance(),
            policy,
            // SAFETY: as the field says.
            footprint: |value| Footprint::of(unsafe { &*value.cast::<T>() }),
            keys: AtomicU64::new(0),
            bytes: AtomicU64::new(0),
        }
    }

    pub fn handle(&self) -> *mut RedisModuleType {
        std::ptr::with_exposed_provenance_mut(self.handle)
    }

    #[inline]
    pub fn resized(&self, before: u64, after: u64) {
        if before != after {
            self.bytes.fetch_add(after.wrapping_sub(before), Relaxed);
        }
    }
}

pub fn publish(types: Vec<Registered>) {
    REGISTERED.get_or_init(|| types);
}

#[inline]
pub fn all() -> &'static [Registered] {
    REGISTERED.get().map_or(&[], Vec::as_slice)
}

/// `None` for null, and for another module's type.
#[inline]
pub fn by_handle(handle: *mut RedisModuleType) -> Option<&'static Registered> {
    all().iter().find(|found| found.handle == handle.addr())
}

/// Panics unless some family lists `T` under this type.
#[inline]
pub fn of<T: Value>(stored: &StoredType) -> &'static Registered {
    let is_it = |found: &&Registered| {
        std::ptr::eq(found.stored, stored) && found.rust_type == TypeId::of::<T>()
    };
    all().iter().find(is_it).expect("a family lists the type")
}
