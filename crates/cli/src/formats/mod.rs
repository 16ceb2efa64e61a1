//! The forms that results are written in.

pub mod cells;
pub mod cidr;
pub mod json;
