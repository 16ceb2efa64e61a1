//! Count-min sketches, top-k and t-digests.

use crate::report::Report;

pub fn run(_report: &mut Report) {}
