//! Our layout. docs/design-cuckoo-filters.md gives the reasons for it.
//!
//! Replicas and AOF replay recompute every size and every move, so all in this folder is part of
//! format version 1. Nothing here draws on chance, a clock, an address or a setting.

pub mod chunks;
mod filter;
mod locator;
mod shape;
mod shrink;
mod slots;
mod table;

pub use filter::Nested;
pub use locator::Locator;
