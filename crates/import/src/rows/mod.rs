//! Where every format's reader puts its rows, and the rules that hold for all of them.

mod decimals;
mod entry;
mod exclude;
mod hosts;
mod private;
mod records;
mod repeats;
mod sink;

pub use records::{Distinct, FieldId, Records, intern};
pub use sink::Rows;
