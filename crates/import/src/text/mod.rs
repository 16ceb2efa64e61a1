//! From bytes to lines and cells, and the ranges and times that cells spell.

mod cells;
pub mod formula;
mod lines;
pub mod notation;
mod time;

pub use cells::{Cells, Row, SPACES, Splitter, is_comment};
pub use lines::{Line, Lines};
pub use time::{Expiry, now};
