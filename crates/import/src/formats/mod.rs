//! A reader for each format, and the choice among them.

mod delimited;
mod detect;
mod firewall;
mod json;
mod maxmind;

pub use delimited::format_names;
pub use detect::read;
pub use json::{FIELDS, FIELDS_BASE64};
pub use maxmind::Join;
