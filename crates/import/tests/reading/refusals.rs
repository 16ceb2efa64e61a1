//! Input that is refused with its cause.

use crate::inputs::{gzip, networks, utf16, zip};
use crate::rig::{Rig, assert_refused};

#[test]
fn a_failed_download_is_refused() {
    assert_refused(&[
        (b"", "empty"),
        (b"# only a comment\n", "empty"),
        (&gzip(""), "empty"),
        (b"network,country\n", "found no rows"),
        (b"\n<!DOCTYPE html>\n<p>192.0.2.1 is blocked</p>", "HTML"),
        (b"Invalid license key\n", "'Invalid license key'"),
        (br#"{"error": "quota"}"#, "quota"),
        (b"\xfd7zXZ\0\0", "cut short"),
        (b"7z\xbc\xaf\x27\x1c", "compressed with 7z"),
        (&zip(&[("[Content_Types].xml", "<x/>")]), "save it as CSV"),
        (
            b"\x01\0\0\0\x02\0\0\0",
            "neither text nor a whole MaxMind DB",
        ),
    ]);
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let whole = networks(50_000, "new");
    let (gzipped, zipped) = (gzip(&whole), zip(&[("a.csv", &whole)]));
    let drop = br#"{"cidr":"192.0.2.0/24","sblid":"SBL1"}
"#;
    assert_refused(&[
        (&gzipped[..gzipped.len() / 2], "cut short"),
        (&gzipped[..gzipped.len() - 1], "cut short"),
        (&gzipped[..12], "cut short"),
        (&zipped[..zipped.len() / 2], "cut short"),
        (&whole.as_bytes()[..whole.len() - 8], "cut short"),
        (b"1,2,AU\n3,4,NZ\n5,6,A", "cut short"),
        (b"192.0.2.0/24\n198.51.100.0/2", "cut short"),
        (b"192.0.2.0/24\n2001:db8::/4", "cut short"),
        (
            b"\"1\",\"2\",\"AU\",\"Australia\"\n\"3\",\"4\",\"NZ\",\"New",
            "cut short",
        ),
        (drop, "cut short"),
        (
            &[drop, &br#"{"type":"metadata","records":2}"#[..]].concat(),
            "cut short",
        ),
        (b"{\"ip\":\"192.0.2.1\"}\n{\"ip\":\"192.0", "cut short"),
        (
            br#"{"prefixes":[{"ip_prefix":"192.0.2.0/24"},"#,
            "cut short",
        ),
    ]);
}

#[test]
fn a_gzip_with_a_wrong_checksum_is_refused() {
    let mut gzipped = gzip(networks(9, "new"));
    let checksum = gzipped.len() - 8;
    gzipped[checksum] ^= 1;
    assert_refused(&[(&gzipped, "damaged")]);
}

#[test]
fn a_bad_row_is_named_by_its_line_and_cause() {
    assert_refused(&[
        (
            b"# c\r\n\r\n1.0.0.0,1.0.0.9,AU\r\n1.0.1.9,1.0.1.0,AU\r\n",
            "standard input:4: '1.0.1.9' and '1.0.1.0': the first address is above the last",
        ),
        (b"1.0.1.9,1.0.1.0,AU\n1.0.0.0,1.0.0.9,AU\n", ":1: "),
        (b"1.0.0.256\n1.0.0.1\n1.0.0.2\n", ":1: '1.0.0.256'"),
        (b"1.0.0.0,1.0.0.x,AU\n1.0.1.0,1.0.1.9,AU\n", ":1: "),
        (b"1,2,AU\n#VALUE!,4,NZ\n", ":2: '#VALUE!'"),
        (b"1.67772E+07,1.67775E+07,AU\n", "spreadsheet"),
        (b"1.0.0.1\n1.0.0.2\n2\n", ":3: '2' is likelier a count"),
        (b"1.0.0.0,::9,AU\n1.0.1.0,1.0.1.9,AU\n", "one end is IPv4"),
        (
            b"1.0.0.1\n1.0.0.2\n1.0.0.3,1.0.0.9\n",
            ":3: '1.0.0.9' is an address after",
        ),
        (
            b"ip,name\n1.0.0.1,Net, Inc.\n1.0.0.2,x\n",
            ":2: the row has 3 cells",
        ),
        (
            b"ip,name\n1.0.0.1,\"Net\n1.0.0.2,\"x\"\n",
            ":2: a quote is never closed",
        ),
        (b"ip,name\n1.0.0.1,x\nTotal,1\n", ":3: 'Total'"),
        (b"start,end\n1,9\n1.67772E+07,1.67775E+07\n", ":3: "),
        (
            b"{\"ip\":\"1.0.0.1\"}\n{\"ip\":1.0.0.2}\n",
            ":2: the JSON is not valid",
        ),
        (
            b"[\n{\"ip\":\"1.0.0.1\"},\n{\"name\":\"x\"}]",
            ":3: no address",
        ),
    ]);
}

#[test]
fn a_leading_id_is_not_taken_for_an_address() {
    assert_refused(&[
        (
            b"1,16777216,16777471,AU\n2,16777472,16777473,NZ\n",
            "--columns",
        ),
        (b"1,1.0.0.0,1.0.0.9,AU\n2,1.0.1.0,1.0.1.9,NZ\n", "--columns"),
    ]);
}

#[test]
fn text_in_another_encoding_is_refused_with_the_option_to_use() {
    let unmarked = &utf16("ip\n192.0.2.1\n", u16::to_le_bytes)[2..];
    assert_refused(&[
        (
            b"ip,city\n192.0.2.1,K\xf6ln\n",
            ":2: the text is not UTF-8; name its encoding, as in --encoding",
        ),
        (unmarked, "--encoding utf-16le"),
    ]);
    let mut rig = Rig::default();
    rig.import("--encoding gbk", b"ip,city\n192.0.2.1,\x81\x20\n")
        .fails_with("is not GBK");
    rig.import("--encoding utf-16le", unmarked).says("1 IPv4");
}

#[test]
fn input_past_a_limit_is_refused() {
    let nested: String = (0..257).map(|last| format!("0,{last}\n")).collect();
    let wide = format!("ip,note\n192.0.2.1,{}\n", "x".repeat(64 << 10));
    assert_refused(&[
        (nested.as_bytes(), "more than 256 ranges"),
        (wide.as_bytes(), ":2: a record's names and values"),
        (&gzip(gzip(gzip(gzip(gzip("192.0.2.1"))))), "nested"),
        (
            &[b"192.0.2.1\n".to_vec(), vec![b'x'; 40 << 20]].concat(),
            ":2: the line is longer than 16 MiB",
        ),
    ]);
}

#[test]
fn only_the_first_twenty_bad_rows_are_listed_and_their_text_is_escaped() {
    let rows = "192.0.2.1\n".to_owned() + &"\x1b[2Jx\n".repeat(25);
    let outcome = Rig::default().import("", rows);
    outcome
        .fails_with(":21: '\\u{1b}[2Jx'")
        .fails_with("and 5 more");
    assert!(!outcome.text.contains(":22:") && !outcome.text.contains('\x1b'));
}

#[test]
fn an_empty_file_among_good_ones_is_refused() {
    let mut rig = Rig::default();
    rig.file("v4", networks(9, "new"));
    rig.file("v6", "");
    rig.import("v4 v6", "").fails_with("v6: the file is empty");
}

#[test]
fn allow_truncated_takes_the_whole_rows_of_a_cut_gzip() {
    let mut rig = Rig::default();
    let gzipped = gzip(networks(50_000, "new"));
    rig.import("--allow-truncated", &gzipped[..gzipped.len() / 2])
        .says("cut short");
    let table = rig.table();
    assert!((10_000..40_000).contains(&table.len()));
    assert!(table[table.len() - 1].ends_with(&format!(" id={}", table.len() - 1)));
}
