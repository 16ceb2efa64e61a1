//! What a header's names, a JSON object's keys or `--columns` say about each column.

use std::borrow::Cow;

use anyhow::{Result, bail};

use super::bounds::{Bounds, Row, is_written_out};

/// The names that a record keeps for itself.
const RESERVED: [&str; 2] = ["range", "expires-at"];

/// IPinfo's aid to SQL joins, which says nothing about an address.
const JOIN_KEY: &str = "join_key";

/// Words that add nothing to the name of a bound, as in `IPSTARTDIGITAL`. Longer ones first.
const FILLERS: [&str; 20] = [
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
    "ips",
    "ip",
    "v4",
    "v6",
];

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Range,
    Start,
    End,
    Mask,
}

fn role(name: &str) -> Option<Role> {
    let letters: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
    let names_an_address = ["ip", "addr", "net", "range"].map(|word| letters.contains(word));
    let without = |text: String, filler: &&str| text.replace(filler, "");
    match FILLERS.iter().fold(letters, without).as_str() {
        "" if names_an_address.contains(&true) => Some(Role::Range),
        "cidr" | "cidrblock" | "prefix" | "sub" | "block" => Some(Role::Range),
        "start" | "starting" | "from" | "first" | "begin" | "low" | "min" => Some(Role::Start),
        "end" | "ending" | "to" | "last" | "stop" | "high" | "max" => Some(Role::End),
        "mask" | "submask" | "masklen" | "prefixlen" | "prefixlength" => Some(Role::Mask),
        _ => None,
    }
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
}

impl Columns {
    /// Finds the range by the columns' names, if `rows` bear the names out.
    pub fn by_name<R: Row>(names: &[String], rows: &[R]) -> Option<Self> {
        let roles: Vec<_> = names.iter().map(|name| role(name)).collect();
        let with = |wanted| {
            let columns = (0..).zip(&roles);
            let columns = columns.filter(move |(_, role)| **role == Some(wanted));
            // More than a few spellings of one bound is no real header, and pairs multiply.
            columns.map(|(column, _)| column).take(4)
        };
        let mut candidates = Vec::new();
        for start in with(Role::Start).chain(with(Role::Range)) {
            candidates.extend(with(Role::End).map(|end| Bounds::StartEnd(start, end)));
            // A column called `cidr` or `subnet` may hold just the mask.
            let masks = with(Role::Mask).chain(with(Role::Range));
            let masks = masks.filter(|&mask| mask != start);
            candidates.extend(masks.map(|mask| Bounds::Masked(start, mask)));
        }
        candidates.extend(with(Role::Range).map(Bounds::Range));

        // `first` and `last` may hold times, so columns of real addresses come before numbers.
        let merit = |&bounds: &Bounds| {
            let fitting = rows.iter().filter(|row| bounds.fits(|at| row.cell(at)));
            let [first, second] = bounds.columns();
            let written_out = |row: &R| {
                let second_is_end = matches!(bounds, Bounds::StartEnd(..));
                is_written_out(row.cell(first))
                    && (!second_is_end || is_written_out(row.cell(second)))
            };
            let mixed = |row: &R| is_written_out(row.cell(first)) && !written_out(row);
            let fitting: Vec<_> = fitting.filter(|row| !mixed(row)).collect();
            let any_written_out = fitting.iter().any(|row| written_out(row));
            (
                !fitting.is_empty(),
                any_written_out,
                2 * fitting.len() > rows.len(),
            )
        };
        let bounds = candidates.into_iter().rev().max_by_key(merit)?;
        merit(&bounds).0.then(|| Self::named(bounds, names, rows))
    }

    /// Every column but the bounds and their second spellings is a field.
    pub fn named<R: Row>(bounds: Bounds, names: &[String], rows: &[R]) -> Self {
        let mut taken = foldhash::HashSet::default();
        let fields = names.iter().enumerate().map(|(column, name)| {
            let repeats = role(name).is_some() && bounds.is_repeated_in(column, rows);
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
        }
    }

    /// The columns of `--columns`, where `-` or nothing leaves one out.
    pub fn given(names: &[String]) -> Result<Self> {
        let names: Vec<_> = names.iter().map(|name| field_name(name)).collect();
        let find = |wanted| names.iter().position(|name| role(name) == Some(wanted));
        let roles = [Role::Range, Role::Start, Role::End, Role::Mask];
        let bounds = match roles.map(find) {
            [_, Some(start), Some(end), _] => Bounds::StartEnd(start, end),
            [Some(start), _, _, Some(mask)] | [_, Some(start), _, Some(mask)] => {
                Bounds::Masked(start, mask)
            }
            [Some(range), ..] => Bounds::Range(range),
            _ => bail!("--columns must name 'range', or 'start' and 'end', or 'start' and 'mask'"),
        };
        let mut columns = Self::named::<Vec<String>>(bounds, &names, &[]);
        for (field, name) in columns.fields.iter_mut().zip(&names) {
            field.take_if(|_| name.is_empty() || name == "-");
        }
        Ok(columns)
    }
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
