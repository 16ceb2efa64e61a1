//! `lookup`.

mod columns;
mod layout;
mod records;
mod rows;
mod run;
mod tables;

pub use run::run;
