//! RedisBloom's layout, bit for bit: the same commands give the same bytes.

pub mod codec;
mod filter;
mod table;

pub use filter::Classic;
pub use table::Locator;
