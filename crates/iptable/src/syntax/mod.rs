//! The arguments of `IPRANGE.*`, from the one after the key.

mod del;
mod lookup;
mod scan;
mod set;
mod words;

pub use del::Del;
pub use lookup::{Addresses, fields, framing, keys};
pub use scan::{SCAN_START, Scan, chunk_cursor};
pub use set::Set;
pub use words::{address, invalid_address};
