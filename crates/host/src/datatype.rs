//! Makes a Rust type a full Redis type: saved, rewritten, copied, digested, measured and freed.

use bloomrange_base::{StoredType, Value};
use redis_module::raw::{RedisModuleType, RedisModuleTypeMethods};

use crate::call::Call;
use crate::callbacks;
use crate::registry::{Policy, Registered};
use crate::string::c_line;
use crate::upkeep::Upkeep;

/// A row in a family's list of types.
pub struct Type {
    pub(crate) stored: &'static StoredType,
    /// Every type of the same Rust type, each of which needs its own row.
    pub(crate) siblings: &'static [&'static StoredType],
    pub(crate) upkeep: Option<Upkeep>,
    methods: fn() -> RedisModuleTypeMethods,
    record: fn(&'static StoredType, *mut RedisModuleType, Policy) -> Registered,
}

impl Type {
    /// The type at this index of `T::TYPES`.
    pub const fn of<T: Value, const INDEX: usize>() -> Self {
        Self {
            stored: T::TYPES[INDEX],
            siblings: T::TYPES,
            upkeep: None,
            methods: callbacks::methods::<T, INDEX>,
            record: Registered::new::<T>,
        }
    }

    /// `upkeep` runs on a primary once [`Value::next_expiry`] has come.
    pub const fn with_upkeep(self, upkeep: Upkeep) -> Self {
        let upkeep = Some(upkeep);
        Self { upkeep, ..self }
    }

    /// `None` if another module has the name.
    pub(crate) fn register(&self, loading: &Call, policy: Policy) -> Option<Registered> {
        let (name, version) = (c_line(self.stored.name), self.stored.version.cast_signed());
        let mut methods = (self.methods)();
        // SAFETY: the module is loading, and the server copies the name and `methods`.
        let handle = unsafe {
            api!(RedisModule_CreateDataType)(loading.raw, name.as_ptr(), version, &mut methods)
        };
        (!handle.is_null()).then(|| (self.record)(self.stored, handle, policy))
    }
}
