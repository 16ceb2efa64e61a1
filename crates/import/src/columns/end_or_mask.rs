//! Whether the cell after each row's lone address is really the end or the mask of its range.

use std::net::IpAddr;

use crate::text::notation::{address, is_written_out, number, starts_network};

/// The evidence of the rows so far.
#[derive(Default)]
pub struct EndOrMask {
    /// Some row has a value that can be neither.
    ruled_out: bool,
    /// Some row's range would be more than its one address.
    matters: bool,
}

impl EndOrMask {
    pub fn observe(&mut self, first: &[u8], next: &[u8]) {
        if !self.ruled_out && !next.is_empty() {
            match widens(first, next) {
                Some(widens) => self.matters |= widens,
                None => self.ruled_out = true,
            }
        }
    }

    pub fn is_possible(&self) -> bool {
        self.matters && !self.ruled_out
    }
}

/// Where `second` can be the end or the mask of a range from `first`: whether that range is more
/// than the one address.
fn widens(first: &[u8], second: &[u8]) -> Option<bool> {
    let start = address(first)?;
    if let Some(prefix) = number::<u8>(second.strip_prefix(b"/").unwrap_or(second)) {
        let longest = if start.is_ipv4() { 32 } else { 128 };
        return (prefix >= 8 && starts_network(start, prefix)).then_some(prefix < longest);
    }
    // A count of addresses, as the registries give: whole blocks of 256 from the start of one.
    if let Some(count @ 256..=0xff_ffff) = number::<u32>(second).filter(|_| is_written_out(first)) {
        return (count % 256 == 0 && start.is_ipv4() && starts_network(start, 24)).then_some(true);
    }
    let end = address(second).filter(|_| is_written_out(first) == is_written_out(second))?;
    // A wildcard mask, as routers write them: 0.0.0.255 for a /24.
    if let (IpAddr::V4(_), IpAddr::V4(mask), true) = (start, end, is_written_out(second))
        && mask.octets()[0] == 0
        && (mask.to_bits() + 1).is_power_of_two()
    {
        return Some(!mask.is_unspecified());
    }
    (start.is_ipv4() == end.is_ipv4() && start <= end).then_some(start < end)
}
