//! Each family's list of commands for the conformance suite.

mod bloom;
mod cuckoo;
mod iprange;

use bloomrange_testkit::conformance::Family;

pub const ALL: &[&Family] = &[&bloom::FAMILY, &cuckoo::FAMILY, &iprange::FAMILY];
