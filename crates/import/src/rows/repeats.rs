//! Joins the rows of a range that several lists of one file name.

use anyhow::{Context, Result};
use indexmap::{IndexMap, IndexSet};

use super::entry::Entry;
use super::records::Records;

/// One entry for a range's rows. Each field has their distinct values, with commas between them,
/// and the entry lasts as long as any of them.
pub fn join(rows: &[Entry], records: &mut Records) -> Result<Entry> {
    let mut joined = rows[0];
    for row in rows {
        if row.end_of_life() > joined.end_of_life() {
            joined.expires_at = row.expires_at;
        }
    }
    if rows.iter().any(|row| row.record != joined.record) {
        let mut fields = IndexMap::<_, IndexSet<_>>::new();
        for (name, value) in rows
            .iter()
            .flat_map(|row| records.builder.fields(row.record))
        {
            fields.entry(name).or_default().insert(value);
        }
        let fields: Vec<_> = fields
            .into_iter()
            .map(|(name, values)| (name.to_vec(), Vec::from_iter(values).join(&b',')))
            .collect();
        let fields: Vec<_> = fields
            .iter()
            .map(|(name, value)| (records.field(name), &value[..]))
            .collect();
        joined.record = records.record(fields.into_iter()).with_context(|| {
            let range = joined.range;
            format!("cannot join the values of {range}; keep fewer with --fields")
        })?;
    }
    Ok(joined)
}
