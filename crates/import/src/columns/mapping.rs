//! From a header's names, a JSON object's keys or `--columns` to the use of each column.

use anyhow::{Result, bail};

use super::bounds::Bounds;
use super::names::{
    Role, field_name, names_a_whole_range, names_an_expiry, numbered, role, unreserved,
};
use crate::text::Row;
use crate::text::notation::is_written_out;

/// IPinfo's aid to SQL joins, which says nothing about an address.
const JOIN_KEY: &str = "join_key";

/// Where the range is, and the field that each other column fills.
#[derive(Clone)]
pub struct Columns {
    pub(crate) bounds: Bounds,
    pub(crate) expiry: Option<usize>,
    pub(crate) fields: Vec<Option<String>>,
    /// As under `ip,mask`: a row may leave out the second cell.
    pub(crate) first_stands_alone: bool,
}

impl Columns {
    /// Finds the range by the columns' names, if `rows` bear the names out.
    pub(crate) fn by_name<R: Row>(names: &[String], rows: &[R]) -> Option<Self> {
        // The first of equals wins, and `max_by_key` takes the last.
        let candidates = candidates(names).into_iter().rev();
        let rated = candidates.filter_map(|bounds| Some((score(bounds, names, rows)?, bounds)));
        let (_, bounds) = rated.max_by_key(|&(score, _)| score)?;
        Some(Self::named(bounds, names, rows))
    }

    /// Every column but the bounds, their second spellings and the expiry is a field.
    pub(crate) fn named<R: Row>(bounds: Bounds, names: &[String], rows: &[R]) -> Self {
        let expiry = names.iter().position(|name| names_an_expiry(name));
        let mut taken = foldhash::HashSet::default();
        let fields = names.iter().enumerate().map(|(column, name)| {
            // By name too, since a spreadsheet turns `IPSTARTDIGITAL` into 2.88E+07.
            let respells = |bound: usize| {
                let bound = names.get(bound).filter(|bound| name.starts_with(*bound));
                bound.is_some_and(|bound| role(name) == role(bound))
            };
            let repeats = match role(name) {
                Some(Role::Start | Role::End) if bounds.columns().into_iter().any(respells) => true,
                role => role.is_some() && bounds.is_repeated_in(column, rows),
            };
            let is_used = bounds.columns().contains(&column) || expiry == Some(column);
            if is_used || repeats || name == JOIN_KEY {
                return None;
            }
            let mut name = unreserved(name).into_owned();
            if name.is_empty() {
                name = numbered(column);
            }
            while !taken.insert(name.clone()) {
                name = format!("{name}_{}", column + 1);
            }
            Some(name)
        });
        Self {
            bounds,
            expiry,
            fields: fields.collect(),
            first_stands_alone: names
                .get(bounds.first_column())
                .is_some_and(|name| names_a_whole_range(name)),
        }
    }

    /// The cells that give this row's range.
    #[inline]
    pub(crate) fn bounds_in(&self, row: &impl Row) -> Bounds {
        match self.bounds.columns() {
            [first, second] if self.first_stands_alone && row.cell(second).is_empty() => {
                Bounds::Range(first)
            }
            _ => self.bounds,
        }
    }

    /// The row's cell of expiry, which is empty if there is no such column.
    #[inline]
    pub(crate) fn expiry_in<'a>(&self, row: &'a impl Row) -> &'a [u8] {
        self.expiry.map_or(&[], |column| row.cell(column))
    }

    /// The columns of `--columns`, where `-` or nothing leaves one out.
    pub fn given(names: &[String]) -> Result<Self> {
        let names: Vec<_> = names.iter().map(|name| field_name(name)).collect();
        let is_plain = |bounds: &Bounds| match *bounds {
            Bounds::Masked(_, mask) => role(&names[mask]) == Some(Role::Mask),
            _ => true,
        };
        let Some(bounds) = candidates(&names).into_iter().find(is_plain) else {
            bail!("--columns must name 'range', or 'start' and 'end', or 'start' and 'mask'");
        };
        let mut columns = Self::named::<Vec<String>>(bounds, &names, &[]);
        for (field, name) in columns.fields.iter_mut().zip(&names) {
            field.take_if(|_| name.is_empty() || name == "-");
        }
        Ok(columns)
    }
}

/// Which of the first `width` columns hold addresses throughout: in most rows that have any, so
/// that a bad row is still reported as one.
pub fn address_columns<R: Row>(rows: &[R], width: usize) -> Vec<usize> {
    let (mut counts, mut with_any) = (vec![0; width], 0);
    for row in rows {
        let columns = (0..width).filter(|&column| is_written_out(row.cell(column)));
        with_any += usize::from(columns.inspect(|&column| counts[column] += 1).count() > 0);
    }
    (0..width)
        .filter(|&column| 2 * counts[column] > with_any)
        .collect()
}

/// The bounds that the names allow, likeliest first.
fn candidates(names: &[String]) -> Vec<Bounds> {
    let roles: Vec<_> = names.iter().map(|name| role(name)).collect();
    let with = |wanted: &[Role]| -> Vec<usize> {
        let has_role = |&column: &usize| roles[column].is_some_and(|role| wanted.contains(&role));
        // More than a few spellings of one bound is no real header, and pairs multiply.
        (0..roles.len()).filter(has_role).take(4).collect()
    };
    let ranges = with(&[Role::Range, Role::RangeOrMask]);
    let mut candidates = Vec::new();
    for &start in with(&[Role::Start]).iter().chain(&ranges) {
        let ends = with(&[Role::End]).into_iter();
        candidates.extend(ends.map(|end| Bounds::StartEnd(start, end)));
        let masks = with(&[Role::Mask, Role::RangeOrMask]).into_iter();
        candidates.extend(
            masks
                .filter(|&mask| mask != start)
                .map(|mask| Bounds::Masked(start, mask)),
        );
    }
    candidates.extend(ranges.into_iter().map(Bounds::Range));
    candidates
}

/// How well the rows bear out the bounds, if at all. Columns called `first` or `addresses` may
/// hold times or counts, so addresses that are written out come before numbers.
fn score<R: Row>(bounds: Bounds, names: &[String], rows: &[R]) -> Option<(bool, bool)> {
    let ([first, second], width) = (bounds.columns(), names.len());
    let fits = |row: &&R| {
        let written_out = |column| is_written_out(row.cell(column));
        bounds.fits(row)
            && match bounds {
                Bounds::StartEnd(..) => written_out(first) == written_out(second),
                _ => written_out(first) || !(0..width).any(written_out),
            }
    };
    let fitting: Vec<_> = rows.iter().filter(fits).collect();
    let written_out = fitting.iter().any(|row| is_written_out(row.cell(first)));
    let stands_alone = written_out && names_a_whole_range(&names[first]);
    let is_single = |row: &&R| row.cell(second).is_empty() && is_written_out(row.cell(first));
    let singles = rows.iter().filter(|row| stands_alone && is_single(row));
    let readable = fitting.len() + singles.count();
    (!fitting.is_empty()).then_some((written_out, 2 * readable > rows.len()))
}
