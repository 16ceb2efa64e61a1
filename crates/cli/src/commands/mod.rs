//! The subcommands.

pub mod add;
pub mod check;
pub mod copy;
pub mod export;
pub mod import;
pub mod lookup;
mod merge;
pub mod status;
