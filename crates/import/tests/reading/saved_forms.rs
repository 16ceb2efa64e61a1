//! One file, as people and their programs save it.

use crate::inputs::{gzip, tar, utf16, zip};
use crate::rig::Rig;

const HEADER: &str = "start_ip,end_ip,country_code,city\n";
const ROWS: &str =
    "1.0.0.0,1.0.0.255,AU,Sydney\n1.0.1.0,1.0.1.9,CN,福州\n2001:db8::,2001:db8::9,NA,\n";
const TABLE: [&str; 3] = [
    "1.0.0.0-1.0.0.255 country_code=AU city=Sydney",
    "1.0.1.0-1.0.1.9 country_code=CN city=福州",
    "2001:db8::-2001:db8::9 country_code=NA",
];

/// Forms that any comma-separated file may take.
fn forms_of(clean: &str) -> Vec<(&'static str, Vec<u8>)> {
    let each_line = |change: fn(&str) -> String| clean.lines().map(change).collect::<String>();
    let texts = [
        ("semicolons", clean.replace(',', ";")),
        ("tabs", clean.replace(',', "\t")),
        ("pipes", clean.replace(',', "|")),
        ("padded cells", clean.replace(',', " , ")),
        ("byte-order mark", format!("\u{feff}{clean}")),
        ("CRLF", clean.replace('\n', "\r\n")),
        ("CR", clean.replace('\n', "\r")),
        ("no last line end", clean.trim_end().to_owned()),
        ("empty rows", clean.replace('\n', "\n\n,,,\n  \n")),
        ("title", format!("IP ranges, by network\n\n{clean}")),
        (
            "export details",
            format!("Source,Office,,\nRows,3,,\nsep=,\n{clean}"),
        ),
        ("empty last column", each_line(|line| format!("{line},\n"))),
        (
            "quotes",
            each_line(|line| format!("\"{}\"\n", line.replace(',', "\", \""))),
        ),
    ];
    let containers = [
        (
            "UTF-16LE",
            utf16(&clean.replace(',', "\t"), u16::to_le_bytes),
        ),
        ("UTF-16BE", utf16(clean, u16::to_be_bytes)),
        ("gzip", gzip(clean)),
        (
            "two gzip members",
            [gzip(&clean[..9]), gzip(&clean[9..])].concat(),
        ),
        (
            "zip",
            zip(&[("README.TXT", "See 192.0.2.1"), ("a/ranges.bin", clean)]),
        ),
    ];
    let texts = texts.map(|(name, text)| (name, text.into_bytes()));
    texts.into_iter().chain(containers).collect()
}

#[test]
fn every_saved_form_of_a_file_with_a_header_gives_the_same_table() {
    let mut rig = Rig::default();
    let mut forms = forms_of(&format!("{HEADER}{ROWS}"));
    for header in [
        "START_IP,END_IP,Country_Code,CITY",
        " Start IP , End IP , Country Code , City ",
    ] {
        forms.push((header, format!("{header}\n{ROWS}").into_bytes()));
    }
    forms.push((
        "group names",
        format!("Range,,Place,\n{HEADER}{ROWS}").into_bytes(),
    ));
    forms.push((
        "joined by cat",
        format!("\u{feff}{HEADER}{ROWS}").repeat(2).into_bytes(),
    ));
    for (name, form) in forms {
        let outcome = rig.import("", form);
        assert!(outcome.success, "{name}: {}", outcome.text);
        assert_eq!(rig.table(), TABLE, "{name}");
    }
}

#[test]
fn every_saved_form_of_a_file_without_a_header_gives_the_same_table() {
    let mut rig = Rig::default();
    for clean in [
        "0,9,-,-\n16777216,16777471,AU,Australia\n16777472,16777473,NZ,New Zealand\n",
        "1.0.0.0,1.0.0.9,64500,US,Big Net\n1.0.1.0,1.0.1.9,0,None,Not routed\n",
        "1.0.0.0,1.0.0.9,中国,0,福州市,电信\n1.0.1.0,1.0.1.9,日本,0,0,0\n",
        "192.0.2.0/24,US,US-NJ,Newark,\n192.0.2.0/28,US,,,\n",
        "192.0.2.0/24\n198.51.100.7\n",
    ] {
        rig.import("", clean).ok();
        let table = rig.table();
        for (name, form) in forms_of(clean) {
            let outcome = rig.import("", form);
            assert!(outcome.success, "{name} of {clean}: {}", outcome.text);
            assert_eq!(rig.table(), table, "{name} of {clean}");
        }
    }
}

#[test]
fn a_tar_is_read_without_its_licence() {
    let mut rig = Rig::default();
    let ranges = format!("{HEADER}{ROWS}");
    let whole = tar(&[("LICENSE.txt", "All rights reserved"), ("ranges", &ranges)]);
    for download in [&gzip(&whole), &whole] {
        rig.file("download", download);
        rig.import("download", "").says("download/ranges");
        assert_eq!(rig.table(), TABLE);
    }
    let rows_start = 3 * 512 + HEADER.len();
    let cut = &whole[..rows_start + ROWS.find('\n').unwrap() + 1];
    rig.import("", cut).fails_with("cut short");
}

#[test]
fn data_that_is_named_like_a_licence_is_read() {
    let mut rig = Rig::default();
    let members = [
        ("licensed.txt", "1.0.0.1\n"),
        ("license-servers.csv", "1.0.0.2\n"),
    ];
    rig.import("", zip(&members)).says("2 IPv4");
}

#[test]
fn a_quoted_cell_may_hold_separators_quotes_and_line_breaks() {
    let mut rig = Rig::default();
    rig.import(
        "",
        "ip,note,n\n192.0.2.1,\"a, \"\"b\"\"\n\n# c\",1\n192.0.2.2,d\n",
    )
    .ok();
    let expected = [
        "192.0.2.1-192.0.2.1 note=a, \"b\"\n\n# c n=1",
        "192.0.2.2-192.0.2.2 note=d",
    ];
    assert_eq!(rig.table(), expected);
}
