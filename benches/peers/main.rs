//! bloomrange beside its peers, through a real server. Arguments pick groups by name.

mod filters;
mod import;
mod ranges;
mod report;
mod timing;

use report::Report;

type Group = (&'static str, fn(&mut Report));

const GROUPS: &[Group] = &[
    ("filters", filters::targets),
    ("huge", filters::hundred_million),
    ("windows", filters::windows),
    ("memory", filters::memory),
    ("shapes", filters::shapes),
    ("ranges", ranges::targets),
    ("range-shapes", ranges::shapes),
    ("range-scale", ranges::scale),
    ("import", import::run),
];

fn main() {
    let wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with('-'))
        .collect();
    let mut report = Report::begin();
    for (name, run) in GROUPS {
        if wanted.is_empty() || wanted.iter().any(|group| group == name) {
            run(&mut report);
        }
    }
    report.finish();
}
