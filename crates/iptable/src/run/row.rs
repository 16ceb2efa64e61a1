//! One interval of a run, unpacked.

/// The expiry of what does not expire.
pub const NEVER: u64 = u64::MAX;

/// Both ends are included.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(Rust, packed(8))]
pub struct Row {
    pub first: u128,
    pub last: u128,
    pub value: u32,
    pub expiry: u64,
}

impl Row {
    /// Stands for a gap where a branch on `Option` would mispredict: it has expired at any time.
    pub const GAP: Self = Self {
        first: 0,
        last: 0,
        value: 0,
        expiry: 0,
    };

    pub fn point(key: u64) -> Self {
        Self {
            first: key.into(),
            last: key.into(),
            value: 0,
            expiry: NEVER,
        }
    }

    pub fn bounds(&self) -> (u128, u128) {
        (self.first, self.last)
    }
}
