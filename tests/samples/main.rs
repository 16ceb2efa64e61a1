//! The importer against public data, which is no part of this repository.
//!
//! `IP_SAMPLES` names the folder of vendors' samples, and `GEOLITE2_CITY` the 2018 GeoLite2 City
//! database. Run with `cargo test --test samples -- --ignored`.

mod maxmind;
#[path = "../cli/rig.rs"]
#[expect(dead_code, reason = "shared with the command's own tests")]
mod rig;
mod text;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bloomrange_iptable::Range;
use rig::{Outcome, Rig};

type Record = BTreeMap<String, String>;

fn named_by(variable: &str) -> PathBuf {
    let path = std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set"));
    Path::new(&path).canonicalize().unwrap()
}

fn sample(name: &str) -> PathBuf {
    named_by("IP_SAMPLES").join(name)
}

/// A server with these files in the table `t`.
fn imported(files: &[PathBuf]) -> Rig {
    let rig = Rig::start();
    Outcome::of(rig.command("import t").args(files), "").ok();
    rig
}

/// The fields of each address's record, or `None` in a gap.
fn look_up(rig: &mut Rig, addresses: &[String]) -> Vec<Option<Record>> {
    let mut records: Vec<Option<Record>> = rig.client.get_with("IPRANGE.MGET t", addresses);
    for record in records.iter_mut().flatten() {
        record.remove("range");
    }
    records
}

fn ends(network: &str) -> [String; 2] {
    let range: Range = network.parse().unwrap();
    [range.first(), range.last()].map(|end| end.to_string())
}
