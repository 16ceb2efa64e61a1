//! The filters through their public interface, with seeded items and an injected clock.

mod batches;
mod chunks;
mod merging;
mod rates;
mod support;
mod windows;
