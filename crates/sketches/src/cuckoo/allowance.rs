//! The caller's limit, as one call that creates or adds consults it.

use std::cell::OnceCell;

use bloomrange_base::{Limit, NoMemory};

/// For a filter's own structs, and for a first counter, which an eviction makes without asking.
/// A filter that passed its limit by even so little could not be copied or restored under it.
const MARGIN_BYTES: u64 = 256;

pub struct Allowance<'a, L> {
    limit: &'a L,
    /// Finding that memory is short is slow, and every later item of the call would ask again. So
    /// this keeps the first size that was refused, and why.
    refused: OnceCell<(u64, NoMemory)>,
}

impl<'a, L> Allowance<'a, L> {
    #[inline]
    pub fn new(limit: &'a L) -> Self {
        let refused = OnceCell::new();
        Self { limit, refused }
    }
}

impl<L: Limit> Limit for Allowance<'_, L> {
    fn binds(&self) -> bool {
        self.limit.binds()
    }

    fn admit(&self, held: u64, extra: u64) -> Result<(), NoMemory> {
        match self.refused.get() {
            Some((refused, cause)) if extra >= *refused => Err(cause.clone()),
            _ => (self.limit.admit(held + MARGIN_BYTES, extra))
                .inspect_err(|cause| drop(self.refused.set((extra, cause.clone())))),
        }
    }

    fn admit_string(&self, bytes: u64) -> Result<(), NoMemory> {
        self.limit.admit_string(bytes)
    }
}
