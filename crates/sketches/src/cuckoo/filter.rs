//! A filter in either layout.

use bloomrange_base::{Limit, NoMemory};

use super::allowance::Allowance;
use super::batch;
use super::classic::Classic;
use super::layout::{Adding, Freed, Outcome, Refusal};
use super::nested::Nested;
use super::report::Report;
use super::spec::{Kind, Spec};

pub struct Filter(pub(super) Body);

pub(super) enum Body {
    Nested(Nested),
    Classic(Classic),
}

/// Runs the same expression on whichever layout the filter has.
macro_rules! either {
    ($body:expr, $filter:ident => $run:expr) => {
        match $body {
            Body::Nested($filter) => $run,
            Body::Classic($filter) => $run,
        }
    };
}
pub(super) use either;

impl Filter {
    /// The spec's numbers must be in the ranges that [`Spec`] gives.
    pub fn new(spec: Spec, limit: &impl Limit) -> Result<Self, NoMemory> {
        let Spec {
            capacity,
            expansion,
            kind,
        } = spec;
        let limit = &Allowance::new(limit);
        match kind {
            Kind::Nested { error_rate } => {
                Nested::new(capacity, error_rate, expansion, limit).map(Body::Nested)
            }
            Kind::Classic {
                bucket_size,
                max_iterations,
            } => Classic::new(capacity, bucket_size, max_iterations, expansion, limit)
                .map(Body::Classic),
        }
        .map(Self)
    }

    pub fn is_classic(&self) -> bool {
        matches!(self.0, Body::Classic(_))
    }

    /// Adds the items in order, and writes an outcome for each. A refused item changes nothing.
    /// Returns why the first of those was refused.
    #[inline]
    pub fn add(
        &mut self,
        items: &[impl AsRef<[u8]>],
        rules: Adding,
        limit: &impl Limit,
        outcomes: &mut [Outcome],
    ) -> Option<Refusal> {
        let limit = &Allowance::new(limit);
        either!(&mut self.0, filter => batch::add(filter, items, rules, limit, outcomes))
    }

    /// Writes to `found` whether each item may have been added.
    #[inline]
    pub fn contains(&self, items: &[impl AsRef<[u8]>], found: &mut [bool]) {
        either!(&self.0, filter => batch::contains(filter, items, found));
    }

    /// Never fewer than the item's copies.
    pub fn count(&self, item: &[u8]) -> u64 {
        either!(&self.0, filter => batch::count(filter, item))
    }

    /// Deletes one copy. `None` if the item does not exist.
    pub fn delete(&mut self, item: &[u8]) -> Option<Freed> {
        either!(&mut self.0, filter => filter.delete(item))
    }

    /// Moves fingerprints to older tables, and drops the tables that this empties. `None` if there
    /// was nothing to do.
    pub fn compact(&mut self) -> Option<Freed> {
        either!(&mut self.0, filter => filter.compact())
    }

    /// The rate that was asked for, which a classic filter lacks, and the chance that an item which
    /// was never added exists now.
    pub fn error_rates(&self) -> (Option<f64>, f64) {
        either!(&self.0, filter => filter.error_rates())
    }

    pub fn report(&self) -> Report {
        either!(&self.0, filter => filter.report())
    }
}
