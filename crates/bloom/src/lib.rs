//! Scalable Bloom filters and time windows. This crate knows no server.
//!
//! A [`Filter`] is a chain of links in one of two bit layouts, or a window: a ring of such chains.
//! It takes the time and the memory limit as arguments. [`syntax`] reads the commands' arguments.

mod batch;
mod blocked;
mod chain;
mod classic;
mod codec;
mod error;
mod filter;
mod hash;
mod hint;
mod layout;
mod link;
mod math;
mod merge;
mod report;
mod sizing;
mod spec;
pub mod syntax;
mod window;

pub use chain::Added;
pub use codec::{Loaded, Upload};
pub use error::{Error, Result};
pub use filter::Filter;
pub use hint::Hint;
pub use report::{Counts, LinkReport, Report};
pub use spec::{FORMAT_VERSION, Kind, Span, Spec};
pub use window::{Forgotten, When};
