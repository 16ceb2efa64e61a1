//! Refuses a structure where the file could as well mean other ranges.

use anyhow::{Result, bail};

use super::sample::Sample;
use super::structure::{Naming, Structure};
use crate::columns::{Bounds, EndOrMask, address_columns, names_a_bound, names_one_end};
use crate::show::quoted;
use crate::text::notation::{is_address, is_written_out, parse_span};
use crate::text::{Cells, Row, SPACES};

/// Words in the names of a connection's two ends, which are not the two ends of a range.
const PEERS: [&str; 8] = [
    "src", "dst", "source", "dest", "client", "server", "local", "remote",
];

/// Fails if a field may be the rest of the range, or another range.
pub fn check_fields(structure: &Structure, sample: &Sample) -> Result<()> {
    let Structure { naming, columns } = structure;
    let (Naming::Header { .. } | Naming::Numbered, Bounds::Range(at)) = (naming, columns.bounds)
    else {
        return Ok(());
    };
    let rows: Vec<_> = sample
        .data()
        .filter(|row| is_address(row.cell(at)))
        .collect();
    let has_addresses = |column| rows.iter().any(|row| is_written_out(row.cell(column)));
    // Without a header, a row with a second address is a bad one, and is named by its line.
    let is_numbered = matches!(naming, Naming::Numbered);

    let mut next = EndOrMask::default();
    rows.iter()
        .for_each(|row| next.observe(row.cell(at), row.cell(at + 1)));
    if let Some(Some(name)) = columns.fields.get(at + 1)
        && next.is_possible()
        && !(is_numbered && has_addresses(at + 1))
    {
        bail!(
            "the column {} may hold each range's end or mask; say what it is, as in --columns \
             start,end,site or start,mask,site or range,note,site",
            quoted(name)
        );
    }

    let family = |row: &Cells, column| {
        let cell = Some(row.cell(column)).filter(|cell| is_written_out(cell))?;
        Some(parse_span(cell).ok()?.alone().family())
    };
    for (column, name) in columns.fields.iter().enumerate() {
        let Some(name) = name.as_ref().filter(|name| names_a_bound(name)) else {
            continue;
        };
        let mut filled = rows.iter().filter(|row| !row.cell(column).is_empty());
        let differs = |row: &&Cells| {
            let families = family(row, at).zip(family(row, column));
            families.is_some_and(|(ours, theirs)| ours != theirs)
        };
        if has_addresses(column) && filled.all(differs) {
            bail!(
                "the column {} holds ranges too, and a row gives only one; put each in a row of \
                 its own, or choose one, as in --columns site,range,-",
                quoted(name)
            );
        }
    }
    Ok(())
}

/// Fails if the range was found by its values, and another column or a name speaks against it.
pub fn check_guess(structure: &Structure, sample: &Sample) -> Result<()> {
    let Structure { naming, columns } = structure;
    if let (Bounds::Range(at @ 1..), Naming::Header { names, .. }) = (columns.bounds, naming)
        && let Some(name) = names.get(at).filter(|name| names_one_end(name))
    {
        bail!(
            "the column {} is one end of a range, and no column has the other; name them, as in \
             --columns id,start,end or id,range",
            quoted(name)
        );
    }
    let is_unclear = match (columns.bounds, naming) {
        // Between spaces, later words are likelier a remark than a column.
        (Bounds::Range(_), Naming::Header { .. } | Naming::Numbered) => {
            let found = address_columns(&sample.rows, columns.fields.len());
            sample.separator != SPACES && found.iter().any(|&at| columns.fields[at].is_some())
        }
        (Bounds::StartEnd(start, end), Naming::Header { names, .. }) => {
            let peer = |at: usize| {
                let name = names.get(at)?;
                PEERS.iter().find(|word| name.contains(*word))
            };
            peer(start) != peer(end)
        }
        _ => false,
    };
    if is_unclear {
        bail!(
            "two columns hold addresses, and no name says which is the range; name it, as in \
             --columns time,range,peer, or write one range a line"
        );
    }
    Ok(())
}
