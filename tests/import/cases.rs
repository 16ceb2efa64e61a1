//! Made-up files in the shapes that vendors and users write.
//!
//! For each file, `files/expected.json` has some of these:
//!
//! | Key | Meaning |
//! |---|---|
//! | `options` | Options to import it with |
//! | `ask` | For each address, fields that its record has (null: lacks), or null for a gap |
//! | `values` | For each address, values that its record has under any name |
//! | `refused` | The causes that its refusal gives, with semicolons between them |

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::rig::{Outcome, Rig};

pub fn path(name: &str) -> PathBuf {
    let files = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/import/files");
    files.join(name)
}

fn check(rig: &mut Rig, name: &str, case: &Value) -> Result<(), String> {
    let options = case["options"].as_array().into_iter().flatten();
    let mut command = rig.command(&format!("import {name}"));
    command
        .arg(path(name))
        .args(options.filter_map(Value::as_str));
    let outcome = Outcome::of(&mut command, "");
    let is_right = match case["refused"].as_str() {
        Some(causes) => {
            !outcome.success
                && causes
                    .split("; ")
                    .all(|cause| outcome.stderr.contains(cause))
        }
        None => outcome.success,
    };
    if !is_right {
        return Err(format!(
            "{name}: success is {}: {}",
            outcome.success, outcome.stderr
        ));
    }
    let asked = ["ask", "values"].into_iter();
    for (address, expected) in asked.filter_map(|key| case[key].as_object()).flatten() {
        let record: Option<BTreeMap<String, String>> =
            rig.client.get(&format!("IPRANGE.GET {name} {address}"));
        let is_right = match (expected, &record) {
            (Value::Object(fields), Some(record)) => fields
                .iter()
                .all(|(field, value)| record.get(field).map(String::as_str) == value.as_str()),
            (Value::Array(values), Some(record)) => values
                .iter()
                .all(|value| record.values().any(|found| value == found)),
            _ => expected.is_null() && record.is_none(),
        };
        if !is_right {
            return Err(format!(
                "{name}: {address} gives {record:?}, not {expected}"
            ));
        }
    }
    Ok(())
}

#[test]
fn every_file_gives_its_expected_answers_or_refusal() {
    let cases: Map<String, Value> =
        serde_json::from_str(include_str!("files/expected.json")).unwrap();
    let mut rig = Rig::start();
    let outcomes = cases.iter().map(|(name, case)| check(&mut rig, name, case));
    let wrong: Vec<_> = outcomes.filter_map(Result::err).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
