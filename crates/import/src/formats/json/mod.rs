//! JSON: an object a line, or documents that hold lists of ranges at any depth.

mod document;
mod exported;
mod file;
mod inherited;
mod keys;
mod object;
mod reader;

pub use exported::{FIELDS, FIELDS_BASE64};
pub use file::{opens, read};
