//! Each family's list of commands for the conformance suite.

mod bloom;
mod count_min;
mod cuckoo;
mod iprange;
mod t_digest;
mod top_k;

use bloomrange_testkit::conformance::Family;

pub const ALL: &[&Family] = &[
    &bloom::FAMILY,
    &cuckoo::FAMILY,
    &count_min::FAMILY,
    &iprange::FAMILY,
    &t_digest::FAMILY,
    &top_k::FAMILY,
];
