//! The parameters that a filter is created from.

use crate::error::{Error, Result, ensure};

/// Covers the blocked layout's sizing, probes and chunks. Replicas and AOF replay recompute the
/// first two, so a change to any of them needs a new version beside this one.
pub const FORMAT_VERSION: u16 = 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spec {
    /// Bounds the whole filter, however far it grows.
    pub error_rate: f64,
    /// Of the first link, or of one whole window.
    pub capacity: u64,
    /// How many times larger each link is than the one before.
    pub expansion: u32,
    pub scaling: bool,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Blocked,
    /// RedisBloom's layout, bit for bit.
    Classic,
    /// Always in the blocked layout.
    Window(Span),
}

/// What decides the links that a chain adds.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Growth {
    /// Of the whole chain.
    pub error_rate: f64,
    pub expansion: u32,
    pub scaling: bool,
}

/// How long a window remembers, and in how many steps it forgets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub seconds: u32,
    pub slices: u32,
}

impl Spec {
    /// A higher rate is taken as this one, as RedisBloom does.
    pub const MAX_ERROR_RATE: f64 = 0.25;
    /// For the blocked layout. Below it, 128 bits of hash could not keep the promise.
    pub const MIN_ERROR_RATE: f64 = 1e-24;
    pub const MAX_CAPACITY: u64 = 1 << 40;
    pub const MAX_EXPANSION: u32 = 32_768;

    pub(crate) fn growth(&self) -> Growth {
        Growth {
            error_rate: self.error_rate,
            expansion: self.expansion,
            scaling: self.scaling,
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let require = |condition, reason| ensure(condition, Error::BadSpec(reason));
        let rate = self.error_rate;
        require(
            rate > 0.0 && rate <= Self::MAX_ERROR_RATE,
            "error rate is out of range",
        )?;
        require(
            self.kind == Kind::Classic || rate >= Self::MIN_ERROR_RATE,
            "error rate must be at least 1e-24",
        )?;
        require(
            (1..=Self::MAX_CAPACITY).contains(&self.capacity),
            "capacity is out of range",
        )?;
        let expansions = u32::from(self.scaling)..=Self::MAX_EXPANSION;
        require(
            expansions.contains(&self.expansion),
            "expansion is out of range",
        )?;
        if let Kind::Window(span) = self.kind {
            require(self.scaling, "a window cannot be NONSCALING")?;
            require(span.seconds > 0, "window is out of range")?;
            require(
                (1..=Span::MAX_SLICES).contains(&span.slices),
                "slices is out of range",
            )?;
        }
        Ok(())
    }
}

impl Span {
    pub const DEFAULT_SLICES: u32 = 8;
    pub const MAX_SLICES: u32 = 256;

    pub fn milliseconds(self) -> u64 {
        u64::from(self.seconds) * 1000
    }

    /// Slices are numbered from the Unix epoch, so every server agrees on their bounds.
    pub(crate) fn slice_at(self, time: u64) -> u64 {
        time.saturating_mul(self.slices.into()) / self.milliseconds()
    }

    /// The first time at which that slice is too old to count.
    pub(crate) fn expiry_of(self, slice: u64) -> u64 {
        let first_without = slice.saturating_add(u64::from(self.slices) + 1);
        (first_without.checked_mul(self.milliseconds()))
            .map_or(u64::MAX, |scaled| scaled.div_ceil(self.slices.into()))
    }

    /// The oldest slice that can hold an item still inside the window at this time.
    pub(crate) fn oldest_slice_at(self, time: u64) -> u64 {
        self.slice_at(time).saturating_sub(self.slices.into())
    }
}
