//! Cuckoo filters: sets of short fingerprints, from which an item can be deleted.
//!
//! A [`Filter`] is a list of tables in one of two layouts. An item has two buckets in each table,
//! and its fingerprint is in a slot of one of them. The nested layout holds an error rate however
//! far it grows. The classic layout is RedisBloom's, bit for bit.
//!
//! ```
//! use bloomrange_base::Unlimited;
//! use bloomrange_sketches::cuckoo::{Adding, Filter, Kind, Outcome, Spec};
//!
//! let kind = Kind::Nested { error_rate: 0.01 };
//! let mut filter = Filter::new(Spec { capacity: 1000, expansion: 2, kind }, &Unlimited)?;
//! let mut outcomes = [Outcome::Added; 2];
//! filter.add(&["a", "a"], Adding::COPIES, &Unlimited, &mut outcomes);
//! assert!(filter.delete(b"a").is_some());
//! assert_eq!(filter.count(b"a"), 1);
//! # Ok::<(), bloomrange_base::NoMemory>(())
//! ```

mod allowance;
mod batch;
mod chunk_error;
mod classic;
mod filter;
mod hint;
mod layout;
mod nested;
mod report;
mod spec;
mod stored;
pub mod syntax;
mod upload;

pub use chunk_error::ChunkError;
pub use filter::Filter;
pub use hint::Hint;
pub use layout::{Adding, Freed, Outcome, Refusal};
pub use report::Report;
pub use spec::{Kind, Spec};
