//! Signs that a row holds more of a range, or less, than its plan would read.

use anyhow::{Result, bail};

use super::cells::Cells;
use super::plan::{Naming, Plan};
use super::sample::{Sample, is_address};
use crate::bounds::{
    Bounds, Row, Span, cidr_parts, is_written_out, number, starts_network, widens,
};
use crate::columns::names_a_bound;
use crate::show::quoted;

/// Refuses a range of one column where a field may be the rest of it, or another range.
pub fn check_fields(plan: &Plan, sample: &Sample) -> Result<()> {
    let Plan { naming, columns } = plan;
    let (Naming::Header { .. } | Naming::Numbered, Bounds::Range(at)) = (naming, columns.bounds)
    else {
        return Ok(());
    };
    let family = |row: &Cells, column| match Bounds::Range(column).read(|at| row.cell(at)) {
        Ok(Span::Addresses(range)) => Some(range.family()),
        _ => None,
    };
    for (column, name) in columns.fields.iter().enumerate() {
        let Some(name) = name else { continue };
        let rows = sample.data().filter(|row| is_address(row.cell(at)));
        let rows: Vec<_> = rows.filter(|row| !row.cell(column).is_empty()).collect();
        // Without a header such a row is a bad one, and is named by its line.
        if matches!(naming, Naming::Numbered)
            && rows.iter().any(|row| is_written_out(row.cell(column)))
        {
            continue;
        }
        let widenings = rows
            .iter()
            .map(|row| widens(row.cell(at), row.cell(column)));
        let widenings: Option<Vec<bool>> = widenings.collect();
        if column == at + 1 && widenings.is_some_and(|all| all.contains(&true)) {
            bail!(
                "the column {} may hold each range's end or mask; say what it is, as in --columns \
                 start,end,site or start,mask,site or range,note,site",
                quoted(name)
            );
        }
        let differs = |row: &&Cells| match (family(row, at), family(row, column)) {
            (Some(ours), Some(theirs)) => ours != theirs,
            _ => false,
        };
        if names_a_bound(name) && !rows.is_empty() && rows.iter().all(differs) {
            bail!(
                "the column {} holds ranges too, and a row gives only one; put each in a row of \
                 its own, or choose one, as in --columns site,range,-",
                quoted(name)
            );
        }
    }
    Ok(())
}

/// Whether a CIDR has lost the last digit of its prefix length, which makes it vast.
pub fn lacks_a_digit(cell: &[u8]) -> bool {
    cidr_parts(cell).is_some_and(|(start, prefix)| {
        let longest_cut = if start.is_ipv4() { 3 } else { 12 };
        number(prefix).is_some_and(|prefix| prefix <= longest_cut && !starts_network(start, prefix))
    })
}
