//! What a node remembers about all the rows under it.

use super::leaf::Leaf;
use super::{NEVER, Row};

pub trait Summary: Copy + Eq {
    /// The summary of no rows.
    const EMPTY: Self;

    fn of(row: &Row) -> Self;

    fn join(self, other: Self) -> Self;

    /// The total once one part has gone from `old` to `new`, if that needs no look at the others.
    fn swap(self, old: Self, new: Self) -> Option<Self>;

    fn of_leaf(leaf: &Leaf) -> Self {
        let row = |index| Row {
            expiry: leaf.expiry(index),
            ..Row::point(0, leaf.value(index))
        };
        (0..leaf.len())
            .map(|index| Self::of(&row(index)))
            .fold(Self::EMPTY, Self::join)
    }
}

impl Summary for () {
    const EMPTY: Self = ();

    fn of(_: &Row) {}

    fn join(self, (): Self) {}

    fn swap(self, (): Self, (): Self) -> Option<Self> {
        Some(())
    }
}

/// The earliest expiry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Soonest(pub u64);

impl Summary for Soonest {
    const EMPTY: Self = Self(NEVER);

    fn of(row: &Row) -> Self {
        Self(row.expiry)
    }

    fn join(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    fn swap(self, old: Self, new: Self) -> Option<Self> {
        (new.0 <= self.0 || old.0 > self.0).then(|| self.join(new))
    }
}

/// The sum of the values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Total(pub u64);

impl Summary for Total {
    const EMPTY: Self = Self(0);

    fn of(row: &Row) -> Self {
        Self(row.value)
    }

    fn join(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }

    fn swap(self, old: Self, new: Self) -> Option<Self> {
        Some(Self(self.0 - old.0 + new.0))
    }
}
