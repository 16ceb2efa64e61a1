//! A run: sorted, disjoint intervals in a B+ tree of packed leaves. It holds each layer of ranges,
//! and the hash index of a pool.

mod bits;
mod branch;
mod encoding;
mod guide;
mod key;
mod leaf;
mod level;
mod row;
mod search;
mod tree;
mod write;

pub use key::{Key, Wide};
pub use row::{NEVER, Row};
pub use search::{GROUP, LeafRef};
pub use tree::{Position, Run};
