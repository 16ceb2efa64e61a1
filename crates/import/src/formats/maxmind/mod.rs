//! MaxMind's two formats, which give the same fields and answers.

mod csv;
mod leaves;
mod merger;
mod mmdb;
mod schema;

pub use csv::{CsvHeader, Join};
pub use mmdb::{Database, read};
