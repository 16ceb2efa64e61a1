//! Filters beside RedisBloom.

mod billions;
mod memory;
pub mod pair;
mod shapes;
mod targets;
mod windows;

pub use billions::billions;
pub use memory::memory;
pub use shapes::shapes;
pub use targets::{hundred_million, targets};
pub use windows::windows;
