//! Which cells of a row hold its range, and what the others are called. Delimited text and JSON
//! both go by these rules.

mod bounds;
mod end_or_mask;
mod mapping;
mod names;

pub use bounds::Bounds;
pub use end_or_mask::EndOrMask;
pub use mapping::{Columns, address_columns};
pub use names::{
    BARE_VALUE, LIST, field_name, names_a_bound, names_an_expiry, names_one_end, numbered,
    unreserved,
};
