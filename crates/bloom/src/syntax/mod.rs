//! The arguments of `BF.*` after the key. Where RedisBloom has an error text, ours is the same.

mod add;
mod create;
mod payload;

pub use add::{AddOptions, Bulk, insert, time};
pub use create::{CreateOptions, Dialect, reserve};
pub use payload::{BATCH, Payload};
