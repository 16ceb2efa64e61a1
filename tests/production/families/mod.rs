//! Each family's list of commands for the conformance suite.

mod bloom;
mod iprange;

use bloomrange_testkit::conformance::Family;

pub const ALL: &[&Family] = &[&bloom::FAMILY, &iprange::FAMILY];
