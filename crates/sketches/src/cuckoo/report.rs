//! A filter's figures, as `CF.INFO` and `CF.DEBUG` give them.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Report {
    /// Of the first table.
    pub buckets: u64,
    pub tables: u64,
    /// Copies that have been added and not deleted.
    pub items: u64,
    /// A classic filter counts them from its last compaction.
    pub deletes: u64,
    pub bucket_size: u64,
    pub expansion: u64,
    pub max_iterations: u64,
    /// Of all tables. For a classic filter it is their slots, which it never quite fills.
    pub capacity: u64,
    /// What a small filter has reserved, but allocates only once it has a few items.
    pub deferred_bytes: u64,
}
