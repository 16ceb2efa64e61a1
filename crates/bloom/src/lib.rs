//! Scalable Bloom filter chains and time windows.
//!
//! A [`Filter`] is a chain of links in one of two bit layouts, or a window: a ring of such chains.
//! This crate knows no server. It takes the time and the memory limit as arguments.

mod batch;
mod bits;
mod blocked;
mod chain;
mod chunks;
mod classic;
mod cpu;
mod error;
mod filter;
mod hash;
mod hint;
mod layout;
mod link;
mod math;
mod merge;
mod report;
mod spec;
mod window;

pub use chain::Added;
pub use chunks::{Chunk, ClassicHeader, ClassicLink, Progress, Upload};
pub use error::{Error, Limit, Result, Unlimited};
pub use filter::{Filter, Relocator, When};
pub use hint::Hint;
pub use report::{Counts, LinkReport, Report};
pub use spec::{Kind, Span, Spec};

/// Covers the blocked layout's sizing, probes and chunks. Replicas and AOF replay recompute the
/// first two, so a change to any of them needs a new version beside this one.
pub const FORMAT_VERSION: u16 = 1;
