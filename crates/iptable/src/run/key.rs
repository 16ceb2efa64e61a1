//! The types in which a run's branches store the starts of rows.

/// Every bound in a run must fit its key type.
pub trait Key: Copy + Ord {
    /// Covers any leaf's shift.
    const SHIFT_MASK: u8 = 127;

    fn from_bits(bits: u128) -> Self;
    fn bits(self) -> u128;
}

impl Key for u32 {
    const SHIFT_MASK: u8 = 63;

    fn from_bits(bits: u128) -> Self {
        bits as Self
    }

    fn bits(self) -> u128 {
        self.into()
    }
}

impl Key for u64 {
    fn from_bits(bits: u128) -> Self {
        bits as Self
    }

    fn bits(self) -> u128 {
        self.into()
    }
}

/// A `u128` with the 8-byte alignment that the server's allocator gives.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(Rust, packed(8))]
pub struct Wide(u128);

impl Key for Wide {
    fn from_bits(bits: u128) -> Self {
        Self(bits)
    }

    fn bits(self) -> u128 {
        self.0
    }
}
