//! What a header's names, a JSON object's keys or `--columns` say about each column.

use std::borrow::Cow;

use anyhow::{Result, bail};

use super::bounds::{Bounds, Row, is_written_out};

/// The names that a record keeps for itself.
const RESERVED: [&str; 2] = ["range", "expires-at"];

/// IPinfo's aid to SQL joins, which says nothing about an address.
const JOIN_KEY: &str = "join_key";

/// Words that add nothing to the name of a bound, as in `IPSTARTDIGITAL`. Longer ones first.
const FILLERS: [&str; 19] = [
    "addresses",
    "address",
    "addr",
    "network",
    "range",
    "digital",
    "decimal",
    "integer",
    "number",
    "ipv4",
    "ipv6",
    "long",
    "num",
    "int",
    "dec",
    "net",
    "ip",
    "v4",
    "v6",
];

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Range,
    /// `cidr` and the like hold a network, or just its mask beside an address.
    RangeOrMask,
    Start,
    End,
    Mask,
}

/// As in `起始IP`, whose Latin letters alone would name a whole range.
const CHINESE_ROLES: [(&str, Role); 6] = [
    ("起始", Role::Start),
    ("开始", Role::Start),
    ("结束", Role::End),
    ("终止", Role::End),
    ("截止", Role::End),
    ("掩码", Role::Mask),
];

fn role(name: &str) -> Option<Role> {
    if let Some(&(_, role)) = CHINESE_ROLES.iter().find(|(word, _)| name.contains(word)) {
        return Some(role);
    }
    let letters: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
    let names_an_address = ["ip", "addr", "net", "range"].map(|word| letters.contains(word));
    let without = |text: String, filler: &&str| text.replace(filler, "");
    match FILLERS.iter().fold(letters, without).as_str() {
        "" | "s" if names_an_address.contains(&true) => Some(Role::Range),
        "block" | "cidrblock" => Some(Role::Range),
        "cidr" | "prefix" | "sub" => Some(Role::RangeOrMask),
        "start" | "starting" | "from" | "first" | "begin" | "low" | "min" => Some(Role::Start),
        "end" | "ending" | "to" | "last" | "stop" | "high" | "max" => Some(Role::End),
        "mask" | "submask" | "masklen" | "prefixlen" | "prefixlength" => Some(Role::Mask),
        _ => None,
    }
}

/// Whether the name is one that a range, or a part of one, goes by.
pub fn names_a_bound(name: &str) -> bool {
    role(name).is_some()
}

fn names_a_whole_range(name: &str) -> bool {
    matches!(role(name), Some(Role::Range | Role::RangeOrMask))
}

/// Trimmed, in lower case, and with underscores between words.
pub fn field_name(heading: &str) -> String {
    let words: Vec<_> = heading.split_whitespace().collect();
    words.join("_").to_lowercase()
}

/// `range_` for a field called `range`, which a record could not hold.
pub fn unreserved(name: &str) -> Cow<'_, str> {
    if RESERVED
        .iter()
        .any(|reserved| reserved.eq_ignore_ascii_case(name))
    {
        format!("{name}_").into()
    } else {
        name.into()
    }
}

/// Where the range is, and the field that each other column fills.
#[derive(Clone)]
pub struct Columns {
    pub bounds: Bounds,
    pub fields: Vec<Option<String>>,
    /// As under `ip,mask`: a row may leave out the second cell.
    pub first_stands_alone: bool,
}

impl Columns {
    /// Finds the range by the columns' names, if `rows` bear the names out.
    pub fn by_name<R: Row>(names: &[String], rows: &[R]) -> Option<Self> {
        // The first of equals wins, and `max_by_key` takes the last.
        let candidates = candidates(names).into_iter().rev();
        let rated = candidates.filter_map(|bounds| Some((merit(bounds, names, rows)?, bounds)));
        let (_, bounds) = rated.max_by_key(|&(merit, _)| merit)?;
        Some(Self::named(bounds, names, rows))
    }

    /// Every column but the bounds and their second spellings is a field.
    pub fn named<R: Row>(bounds: Bounds, names: &[String], rows: &[R]) -> Self {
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
            if bounds.columns().contains(&column) || repeats || name == JOIN_KEY {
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
            fields: fields.collect(),
            first_stands_alone: names
                .get(bounds.first_column())
                .is_some_and(|name| names_a_whole_range(name)),
        }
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
fn merit<R: Row>(bounds: Bounds, names: &[String], rows: &[R]) -> Option<(bool, bool)> {
    let ([first, second], width) = (bounds.columns(), names.len());
    let fits = |row: &&R| {
        let written_out = |column| is_written_out(row.cell(column));
        bounds.fits(|column| row.cell(column))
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

/// The name of a column that has none.
pub fn numbered(column: usize) -> String {
    format!("column{}", column + 1)
}

impl<T: AsRef<str>> Row for Vec<T> {
    fn cell(&self, index: usize) -> &[u8] {
        let cell = self.get(index).map_or("", T::as_ref);
        cell.trim().as_bytes()
    }
}
