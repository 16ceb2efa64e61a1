//! `lookup`.

mod columns;
mod records;
mod rows;
mod run;
mod tables;

pub use run::run;
