//! bloomrange beside its peers, through a real server. Arguments pick groups by name.

mod chart;
mod command_line;
mod cuckoo;
mod filters;
mod import;
mod ranges;
mod report;
mod sketches;
mod timing;
mod upkeep;

use report::Report;

type Group = (&'static str, fn(&mut Report));

const GROUPS: &[Group] = &[
    ("filters", filters::targets),
    ("huge", filters::hundred_million),
    ("windows", filters::windows),
    ("memory", filters::memory),
    ("shapes", filters::shapes),
    ("ranges", ranges::tor),
    ("city", ranges::city),
    ("other-city", ranges::other_city),
    ("gateway", ranges::gateway),
    ("bans", ranges::bans),
    ("range-shapes", ranges::shapes),
    ("range-scale", ranges::scale),
    ("upkeep", upkeep::run),
    ("import", import::run),
    ("command-line", command_line::run),
    ("cuckoo", cuckoo::run),
    ("sketches", sketches::run),
];

const ONLY_WHEN_NAMED: &[Group] = &[("billions", filters::billions)];

fn main() {
    let wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with('-'))
        .collect();
    let all = || GROUPS.iter().chain(ONLY_WHEN_NAMED);
    let find = |name: &String| {
        all().find(|(known, _)| known == name).unwrap_or_else(|| {
            let names: Vec<_> = all().map(|(name, _)| *name).collect();
            eprintln!(
                "There is no group {name:?}. The groups are: {}",
                names.join(" ")
            );
            std::process::exit(2)
        })
    };
    let groups: Vec<_> = if wanted.is_empty() {
        GROUPS.iter().collect()
    } else {
        wanted.iter().map(find).collect()
    };
    let mut report = Report::begin();
    groups.into_iter().for_each(|(_, run)| run(&mut report));
    report.finish();
}
