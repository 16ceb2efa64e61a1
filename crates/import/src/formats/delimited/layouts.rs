//! The layouts of files that have no header. A new one is a new row of [`LAYOUTS`].

use super::layout::CellType::{
    Any, Chinese, Country, Degrees, Integer, Name, OneOf, Postcode, Region, StartsWith, WithDigit,
};
use super::layout::{CellCount, CellType, Layout};
use crate::columns::Bounds;
use crate::text::notation::{is_number, number};
use crate::text::{Cells, Row, SPACES};

/// What `--format` takes.
pub fn format_names() -> Vec<&'static str> {
    let mut names: Vec<_> = LAYOUTS.iter().map(|layout| layout.name).collect();
    names.dedup();
    names
}

const GAP: &str = "marked as unassigned";

const RIR_TYPE: CellType = OneOf(&["asn", "ipv4", "ipv6"]);

const START_END: Layout = Layout {
    name: "",
    title: "",
    bounds: Bounds::StartEnd(0, 1),
    fields: &[],
    evidence: None,
    skips: &[],
    unknown: None,
    unquoted: None,
    cells: CellCount::Exact,
    row_count: None,
};

/// Each edition of IP2Location has the first few of these.
const fn ip2location(title: &'static str, fields: usize) -> Layout {
    const FIELDS: &[(&str, CellType)] = &[
        ("country_code", Country),
        ("country", Name),
        ("region", Name),
        ("city", Name),
        ("latitude", Degrees),
        ("longitude", Degrees),
        // Paid editions of the same width have the provider and its domain here.
        ("postal_code", Postcode),
        ("utc_offset", WithDigit),
    ];
    Layout {
        name: "ip2location",
        title,
        fields: FIELDS.split_at(fields).0,
        evidence: Some(|sample| sample.data().any(|row| is_number(row.cell(0)))),
        skips: &[(2, "-", GAP)],
        unknown: Some("-"),
        ..START_END
    }
}

const IP2REGION: Layout = Layout {
    name: "ip2region",
    evidence: Some(|sample| {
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
        evidence: Some(|sample| sample.data().any(|row| Country.admits(row.cell(1)))),
        cells: CellCount::Any,
        ..START_END
    },
    Layout {
        name: "tor",
        title: "Tor",
        fields: &[("country", Country)],
        // DB-IP's gaps show its file, should someone have put a comment above it.
        evidence: Some(|sample| {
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
    Layout {
        name: "city",
        title: "ip-location-db city",
        fields: &[
            ("country_code", Country),
            ("state1", Name),
            ("state2", Name),
            ("city", Name),
            ("postcode", Postcode),
            ("latitude", Degrees),
            ("longitude", Degrees),
            ("timezone", Name),
        ],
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
        cells: CellCount::RestOfLine,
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
        evidence: Some(|sample| sample.data().any(|row| RIR_TYPE.admits(row.cell(2)))),
        skips: &[(5, "summary", "of totals"), (2, "asn", "of AS numbers")],
        cells: CellCount::Any,
        // The version line: version, registry, serial, rows, and dates.
        row_count: Some(|line| number::<f32>(line.cell(0)).and(number(line.cell(3)))),
        ..START_END
    },
];
