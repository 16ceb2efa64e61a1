//! `lookup`'s fields, formats and further tables, and appending to logs and CSV files.

use crate::inputs::{networks, utf16};
use crate::rig::Rig;

fn with_tables() -> Rig {
    let mut rig = Rig::start();
    let set = "IPRANGE.SET geo 192.0.2.0/24 FIELDS";
    rig.client
        .get_with::<()>(set, &["city", "São Paulo", "name", "a\t\"b\"\\"]);
    rig.client
        .run("IPRANGE.SET geo 2001:db8::/32 PXAT 99999999999999 FIELDS city =1+1");
    rig.client
        .run("IPRANGE.SET asn 192.0.0.0/8 FIELDS asn 64500 name carrier");
    rig
}

#[test]
fn chosen_fields_come_in_each_format() {
    let rig = with_tables();
    let lookup = |options: &str| {
        let input = "192.0.2.1:80\n\n2001:db8::1\n10.0.0.1\nx\n";
        let outcome = rig.pipe(&format!("lookup geo {options}"), input);
        String::from_utf8(outcome.fails_with("1 line held no address").stdout.clone()).unwrap()
    };
    assert_eq!(lookup("--fields city,name"), lookup(""));
    assert_eq!(
        lookup("--also asn --fields city,asn,name"),
        lookup("--also asn")
    );
    assert_eq!(
        lookup("--format csv"),
        "address,city,name\n192.0.2.1:80,São Paulo,\"a\t\"\"b\"\"\\\"\n2001:db8::1,\"'=1+1\",\n10.0.0.1,,\nx,,\n"
    );
    assert_eq!(
        lookup("--format tsv --fields name,expires-at"),
        "address\tname\texpires-at\n192.0.2.1:80\ta\\t\"b\"\\\\\t\n2001:db8::1\t\t99999999999999\n10.0.0.1\t\t\nx\t\t\n"
    );
    rig.run("lookup geo --fields town")
        .fails_with("the fields are city, name");
}

#[test]
fn further_tables_add_their_fields() {
    let rig = with_tables();
    let lookup = |options: &str| {
        let outcome = rig.pipe(&format!("lookup geo --also asn {options}"), "192.0.3.1\n");
        outcome.ok().to_owned()
    };
    assert_eq!(
        lookup("--format csv"),
        "address,city,geo.name,asn,asn.name\n192.0.3.1,,,64500,carrier\n"
    );
    assert_eq!(
        lookup("--format csv --fields name,geo.name,asn.range"),
        "address,name,geo.name,asn.range\n192.0.3.1,carrier,,192.0.0.0-192.255.255.255\n"
    );
    let also = r#"{"asn":{"range":"192.0.0.0-192.255.255.255","fields":{"asn":"64500"}}}"#;
    assert_eq!(
        lookup("--fields city,asn"),
        format!("{{\"address\":\"192.0.3.1\",\"range\":null,\"also\":{also}}}\n")
    );
    rig.run("lookup geo --also typo")
        .fails_with("there is no key 'typo'");
}

#[test]
fn each_line_of_a_log_comes_back_with_the_fields() {
    let rig = with_tables();
    let lines = [
        (
            r#"- - - [4/Jan/2027:10:00:00 +0000] "GET /a,b" "10.0.0.1""#,
            r#""-" "-""#,
        ),
        (
            r#"192.0.2.1 - - [4/Jan/2027:10:00:01 +0000] "GET /\" x" "192.0.2.1""#,
            r#""São Paulo" "64500""#,
        ),
        ("", r#""-" "-""#),
    ];
    let input = lines.map(|(line, _)| format!("{line}\n")).concat();
    let expected = lines
        .map(|(line, fields)| format!("{line} {fields}\n"))
        .concat();
    for column in [1, 6] {
        let args = format!("lookup geo --also asn --fields city,asn --column {column}");
        assert_eq!(rig.pipe(&args, &input).ok(), expected);
    }
    rig.pipe("lookup geo --column 4", &input)
        .fails_with("check --column");
}

#[test]
fn a_csv_file_keeps_its_form_and_its_rows_stay_aligned() {
    let rig = with_tables();
    let input = "\u{feff}Client IP report\n\
                 id,Client IP,note\n\
                 1,,blank\n\
                 2,\" 192.0.2.1\",\"two, \"\"long\"\"\nlines\"\n\
                 \n\
                 3,nonsense\n\
                 4,2001:db8::1,last";
    let expected = "\u{feff}Client IP report\n\
                    id,Client IP,note,city\n\
                    1,,blank,\n\
                    2,\" 192.0.2.1\",\"two, \"\"long\"\"\nlines\",São Paulo\n\
                    ,,,\n\
                    3,nonsense,,\n\
                    4,2001:db8::1,last,\"'=1+1\"\n";
    let args = "lookup geo --fields city --column client_ip";
    for (separator, line_end) in [(",", "\n"), (";", "\r\n")] {
        let saved = |text: &str| text.replace(',', separator).replace('\n', line_end);
        let outcome = rig.pipe(args, saved(input));
        assert_eq!(outcome.says("1 line held no address").ok(), saved(expected));
    }
    let wide = utf16("Client IP\tid\r\n192.0.2.1\t1\r\n", u16::to_le_bytes);
    let expected = "\u{feff}Client IP\tid\tcity\r\n192.0.2.1\t1\tSão Paulo\r\n";
    assert_eq!(rig.pipe(args, wide).ok(), expected);
    rig.pipe(args, "id,ip\n1,192.0.2.1\n")
        .fails_with("no header names the column");
    rig.pipe(args, "client_ip,x\n::1,a\n::1,\"b\n")
        .fails_with("inside a quoted cell");
}

#[test]
fn several_files_share_one_header_and_many_batches_keep_their_order() {
    let mut rig = Rig::start();
    rig.import("", networks(5000, "new")).ok();
    let rows = |row: fn(u32) -> String| (0..5000).rev().map(row).collect::<String>();
    let input = rows(|id| format!("{id},1.{}.{}.9\n", id >> 8, id & 255));
    let expected = rows(|id| format!("{id},1.{}.{}.9,{id}\n", id >> 8, id & 255));
    rig.file("a", format!("n,ip\n{input}"));
    rig.file("b", "ip,n\n::1,1\n");
    let outcome = rig.run("lookup t a a --column ip --fields id");
    assert!(outcome.ok() == format!("n,ip,id\n{expected}{expected}"));
    rig.run("lookup t a b --column ip")
        .fails_with("b: its header differs");
}

#[test]
fn no_answer_lands_in_another_row_or_column() {
    let rig = with_tables();
    let enrich = |input: &str| rig.pipe("lookup asn --column ip --fields asn", input);
    enrich("ip,note\n10.0.0.1,\"oops\n192.0.2.1,\"fine\"\n").fails_with("a quote is never closed");
    enrich("ip,note\n192.0.2.1,a,b\n").fails_with("more cells than the header's 2");
    assert_eq!(
        enrich("ip,note\n192.0.2.1,a,,\n192.0.2.1,\"b\n\"\"c\"\"\"\n").ok(),
        "ip,note,asn\n192.0.2.1,a,64500\n192.0.2.1,\"b\n\"\"c\"\"\",64500\n"
    );
    enrich("#Fields: date ip cs\n2026-01-01 192.0.2.1 GET\n").says("GET \"64500\"\n");
}
