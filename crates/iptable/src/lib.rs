//! A table from IP ranges to records.
