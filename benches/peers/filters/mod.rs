//! Filters beside RedisBloom.

mod memory;
mod pair;
mod shapes;
mod targets;
mod windows;

pub use memory::memory;
pub use shapes::shapes;
pub use targets::{hundred_million, targets};
pub use windows::windows;
