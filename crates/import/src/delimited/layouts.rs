//! The layouts of files that have no header. A new one is a new row of [`LAYOUTS`].

use super::cells::{Cells, SPACES};
use super::sample::Sample;
use crate::bounds::{Bounds, Row, is_number, number};

pub struct Layout {
    /// What `--format` calls it. Editions of one format share a name.
    pub name: &'static str,
    pub title: &'static str,
    pub bounds: Bounds,
    /// The columns other than the bounds, in order. One without a name is no field.
    pub fields: &'static [(&'static str, Kind)],
    /// What else must hold of a file. A layout with a sign beats one without.
    pub sign: Option<fn(&Sample) -> bool>,
    /// Rows to leave out: those with this value in this column, and why.
    pub skips: &'static [(usize, &'static str, &'static str)],
    /// A value that stands for an empty cell.
    pub unknown: Option<&'static str>,
    /// With this separator, quotes are ordinary characters.
    pub unquoted: Option<u8>,
    pub shape: Shape,
    /// Finds the number of rows that the file says it has, in a line that is not a row.
    pub row_count: Option<fn(&Cells) -> Option<u64>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Every row has every column.
    Exact,
    /// Columns may be missing or extra, and `#` starts a comment anywhere.
    Loose,
    /// Between spaces, the last column is the rest of the line.
    RestOfLine,
}

/// What a column's cells look like. It serves only to recognise a layout.
#[derive(Clone, Copy)]
pub enum Kind {
    Any,
    /// Anything but a number.
    Name,
    Chinese,
    Integer,
    /// A spreadsheet may have respelt the point or the sign.
    Degrees,
    /// Anything with a digit, as a postcode has.
    Code,
    Country,
    /// `US-NJ`
    Region,
    StartsWith(&'static str),
    OneOf(&'static [&'static str]),
}

impl Kind {
    pub fn admits(self, cell: &[u8]) -> bool {
        match self {
            Any => true,
            Name => !is_number(cell),
            Chinese => !cell.is_ascii() && cell.iter().any(|byte| (0xe4..=0xe9).contains(byte)),
            Integer => is_number(cell),
            Degrees => {
                let is_word = |byte: &u8| byte.is_ascii_alphabetic() && !b"eE".contains(byte);
                Code.admits(cell) && !cell.iter().any(is_word)
            }
            Code => cell.iter().any(u8::is_ascii_digit),
            Country => matches!(cell, b"??" | [b'A'..=b'Z' | b'a'..=b'z', b'0'..=b'z']),
            Region => matches!(cell, [_, _, b'-', _, ..]),
            StartsWith(start) => cell.starts_with(start.as_bytes()),
            OneOf(values) => values.iter().any(|value| value.as_bytes() == cell),
        }
    }
}

use Kind::{Any, Chinese, Code, Country, Degrees, Integer, Name, OneOf, Region, StartsWith};

const GAP: &str = "marked as unassigned";

const RIR_TYPE: Kind = OneOf(&["asn", "ipv4", "ipv6"]);

const START_END: Layout = Layout {
    name: "",
    title: "",
    bounds: Bounds::StartEnd(0, 1),
    fields: &[],
    sign: None,
    skips: &[],
    unknown: None,
    unquoted: None,
    shape: Shape::Exact,
    row_count: None,
};

/// Each edition of IP2Location has the first few of these.
const fn ip2location(title: &'static str, fields: usize) -> Layout {
    const FIELDS: &[(&str, Kind)] = &[
        ("country_code", Country),
        ("country", Name),
        ("region", Name),
        ("city", Name),
        ("latitude", Degrees),
        ("longitude", Degrees),
        // Paid editions of the same width have the provider and its domain here.
        ("postal_code", Code),
        ("utc_offset", Code),
    ];
    Layout {
        name: "ip2location",
        title,
        fields: FIELDS.split_at(fields).0,
        sign: Some(|sample| sample.data().any(|row| is_number(row.cell(0)))),
        skips: &[(2, "-", GAP)],
        unknown: Some("-"),
        ..START_END
    }
}

const IP2REGION: Layout = Layout {
    name: "ip2region",
    sign: Some(|sample| {
        let has_zero =
            |row: &Cells| (3..row.len().saturating_sub(1)).any(|column| row.cell(column) == b"0");
        sample.separator == b'|' || sample.data().any(has_zero)
    }),
    unknown: Some("0"),
    unquoted: Some(b'|'),
    ..START_END
};

pub const LAYOUTS: &[Layout] = &[
    Layout {
        name: "list",
        title: "a list of ranges",
        bounds: Bounds::Range(0),
        ..START_END
    },
    Layout {
        name: "spamhaus",
        title: "Spamhaus DROP",
        bounds: Bounds::Range(0),
        fields: &[("sblid", StartsWith("SBL"))],
        ..START_END
    },
    Layout {
        name: "geofeed",
        title: "RFC 8805 geofeed",
        bounds: Bounds::Range(0),
        fields: &[
            ("country", Country),
            ("region", Region),
            ("city", Any),
            ("postal_code", Any),
        ],
        sign: Some(|sample| sample.data().any(|row| Country.admits(row.cell(1)))),
        shape: Shape::Loose,
        ..START_END
    },
    Layout {
        name: "tor",
        title: "Tor",
        fields: &[("country", Country)],
        // DB-IP's gaps show its file, should someone have put a comment above it.
        sign: Some(|sample| {
            let has = |mark: &[u8]| sample.data().any(|row| row.cell(2) == mark);
            sample.has_comments && (has(b"??") || !has(b"ZZ"))
        }),
        skips: &[(2, "??", GAP)],
        ..START_END
    },
    Layout {
        name: "country",
        title: "start, end, country (DB-IP, ip-location-db)",
        fields: &[("country", Country)],
        skips: &[(2, "ZZ", GAP), (2, "??", GAP), (2, "None", GAP)],
        ..START_END
    },
    Layout {
        name: "asn",
        title: "start, end, AS number, name (ip-location-db)",
        fields: &[("asn", Integer), ("as_organization", Name)],
        ..START_END
    },
    Layout {
        name: "dbip-city",
        title: "DB-IP city",
        fields: &[
            (
                "continent",
                OneOf(&["AF", "AN", "AS", "EU", "NA", "OC", "SA", "ZZ"]),
            ),
            ("country", Country),
            ("region", Any),
            ("city", Any),
            ("latitude", Degrees),
            ("longitude", Degrees),
        ],
        skips: &[(3, "ZZ", GAP)],
        ..START_END
    },
    ip2location("IP2Location DB1", 2),
    ip2location("IP2Location DB3", 4),
    ip2location("IP2Location DB5", 6),
    ip2location("IP2Location DB9", 7),
    ip2location("IP2Location DB11", 8),
    Layout {
        name: "iptoasn",
        title: "iptoasn",
        fields: &[("asn", Integer), ("country", Country), ("description", Any)],
        skips: &[(4, "Not routed", GAP)],
        unknown: Some("None"),
        unquoted: Some(b'\t'),
        ..START_END
    },
    Layout {
        title: "ip2region, four fields",
        fields: &[
            ("country", Name),
            ("region", Name),
            ("city", Name),
            ("isp", Name),
        ],
        ..IP2REGION
    },
    Layout {
        title: "ip2region, with country codes",
        fields: &[
            ("country", Name),
            ("region", Name),
            ("city", Name),
            ("isp", Any),
            ("country_code", Country),
        ],
        ..IP2REGION
    },
    Layout {
        name: "ip2region-2023",
        title: "ip2region, until 2023",
        fields: &[
            ("country", Name),
            (
                "area",
                OneOf(&["华北", "华东", "华南", "华中", "东北", "西北", "西南"]),
            ),
            ("region", Name),
            ("city", Name),
            ("isp", Name),
        ],
        ..IP2REGION
    },
    Layout {
        name: "cz88",
        title: "CZ88",
        fields: &[("place", Chinese), ("detail", Any)],
        unquoted: Some(SPACES),
        shape: Shape::RestOfLine,
        row_count: Some(|line| {
            let text = String::from_utf8(line.iter().collect::<Vec<_>>().concat()).ok()?;
            let mut numbers = text
                .split_once("共有")?
                .1
                .split(|c: char| !c.is_ascii_digit());
            numbers.find_map(|digits| digits.parse().ok())
        }),
        ..START_END
    },
    Layout {
        name: "rir",
        title: "RIR statistics",
        bounds: Bounds::Sized(3, 4),
        fields: &[
            ("registry", Name),
            ("country", Country),
            ("", RIR_TYPE),
            ("date", Integer),
            ("status", Name),
            ("opaque_id", Any),
        ],
        sign: Some(|sample| sample.data().any(|row| RIR_TYPE.admits(row.cell(2)))),
        skips: &[(5, "summary", "of totals"), (2, "asn", "of AS numbers")],
        shape: Shape::Loose,
        // The version line: version, registry, serial, rows, and dates.
        row_count: Some(|line| number::<f32>(line.cell(0)).and(number(line.cell(3)))),
        ..START_END
    },
];

impl Layout {
    /// Each field with the position of its column.
    pub fn columns(&self) -> impl Iterator<Item = (usize, &(&'static str, Kind))> {
        let free = (0..).filter(|column| !self.bounds.columns().contains(column));
        free.zip(self.fields)
    }

    pub fn width(&self) -> usize {
        let last = self.columns().map(|(column, _)| column).last();
        1 + last.unwrap_or(self.bounds.columns()[1])
    }

    /// Why the row is left out, if it is.
    #[inline]
    pub fn skips(&self, row: &Cells) -> Option<&'static str> {
        let mut skips = self.skips.iter();
        let skip = skips.find(|(column, value, _)| row.cell(*column) == value.as_bytes());
        skip.map(|&(.., reason)| reason)
    }

    pub fn stated_rows(&self, line: &Cells) -> Option<u64> {
        self.row_count?(line)
    }

    #[inline]
    pub fn is_unknown(&self, cell: &[u8]) -> bool {
        self.unknown.is_some_and(|mark| mark.as_bytes() == cell)
    }

    /// Whether a row has this layout's columns, each of its kind.
    pub fn admits(&self, row: &Cells, separator: u8) -> bool {
        let wide_enough = match self.shape {
            Shape::Loose => true,
            Shape::RestOfLine if separator == SPACES => row.len() + 1 >= self.width(),
            _ => (row.filled_len()..=row.len()).contains(&self.width()),
        };
        let admitted = |(column, &(_, kind)): (usize, &(&str, Kind))| {
            let mut cell = row.cell(column);
            if let (Shape::Loose, Some(mark)) = (self.shape, memchr::memchr(b'#', cell)) {
                cell = cell[..mark].trim_ascii();
            }
            cell.is_empty() || self.is_unknown(cell) || kind.admits(cell)
        };
        wide_enough && (self.skips(row).is_some() || self.columns().all(admitted))
    }
}
