//! Reads the files that IP data comes in, and builds a table that a server can load.
//!
//! ```
//! use bloomrange_import::{Importer, Options};
//!
//! let options = Options::default();
//! let mut importer = Importer::new(&options)?;
//! importer.read("offices.csv", &b"network;office\n192.0.2.0/24;Oslo\n"[..])?;
//! let (table, report) = importer.finish()?;
//! assert_eq!(table.summary().counts.ipv4, 1);
//! assert_eq!(report.layouts[0].1, "columns named by the header");
//! # Ok::<(), anyhow::Error>(())
//! ```
//!
//! [`read_files`] does the same for paths. Nothing here talks to a server.
//!
//! # How a file is read
//!
//! Bytes pass through four folders, in this order.
//!
//! | Folder | Job |
//! |---|---|
//! | `input` | Opens files, decompresses them, and takes the members out of archives |
//! | `text` | Decodes bytes into lines and cells, and reads ranges and times as people write them |
//! | `formats` | Tells a file's format from its content, and reads its rows |
//! | `rows` | Applies the rules that hold for every format, and fills the table's builder |
//!
//! Beside them, `columns` decides which cells of a row hold its range. Delimited text and JSON
//! share it, so a key in JSON means what the same name means in a header.
//!
//! A *row* is one range with its values, as a file gives it. Its *record* is the named values, or
//! *fields*, that the table keeps. Its *bounds* are the one or two cells that give the range. A
//! *layout* is a vendor's order of columns, for files that have no header.
//!
//! # When a file is refused
//!
//! A wrong table is worse than none, so a reader never guesses between two meanings.
//!
//! - A file that is ambiguous or in no known format is an error, which names the way out.
//! - A row that cannot be read is a *bad row*. Reading goes on, so that the error lists them
//!   together. [`Options::skip_bad_rows`] accepts the other rows.
//! - A sign that a file is cut short is a *truncation*. [`Options::allow_truncated`] accepts the
//!   whole rows before the cut.
//!
//! [`each_source`] and [`Lines`] offer the first two steps alone, for files of other items.

#![forbid(unsafe_code)]

mod columns;
mod formats;
mod importer;
mod input;
mod memory;
mod options;
mod report;
mod rows;
pub mod show;
mod text;

pub use columns::{Columns, field_name};
pub use formats::{FIELDS, FIELDS_BASE64, format_names};
pub use importer::{Importer, read_files};
pub use input::{ProgressBars, Source, each_source};
pub use options::Options;
pub use report::Report;
pub use text::formula::needs_guard;
pub use text::{Line, Lines, now};
