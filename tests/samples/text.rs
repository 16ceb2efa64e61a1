//! Each text sample against a plain reading of it, with its separator and columns spelt out.

use std::fs;
use std::net::{IpAddr, Ipv6Addr};

use crate::{Record, imported, look_up, sample};

const IP2LOCATION: &str =
    "<,>,country_code,country,region,city,latitude,longitude,postal_code,utc_offset";
const IP2REGION: &str = "<,>,country,region,city,isp,country_code";
const GEOFEED: &str = "/,country,region,city,postal_code";
const IPTOASN: &str = "<,>,asn,country,description";
const IPINFO_LITE: &str = "/,country,country_code,continent,continent_code,asn,as_name,as_domain";

/// The file, its separator, and its columns: `<` and `>` are the bounds, and `/` a CIDR.
const SAMPLES: [(&str, char, &str); 21] = [
    (
        "database-export.txt",
        '\t',
        "<,,>,,country,city,type,registry,adress,province",
    ),
    ("geofeed/geofeed-valid.csv", ',', GEOFEED),
    ("geofeed/geofeed-valid-utf8-bom.csv", ',', GEOFEED),
    ("geofeed/geofeed-valid-optional-fields.csv", ',', GEOFEED),
    ("ip2location/lite-db1-ipv4-tail.csv", ',', IP2LOCATION),
    ("ip2location/lite-db11-ipv6-head.csv", ',', IP2LOCATION),
    ("ip2location/sample-ipv4.csv", ',', IP2LOCATION),
    ("ip2location/sample-ipv6.csv", ',', IP2LOCATION),
    (
        "ip2region/ip.test.2023.txt",
        '|',
        "<,>,country,area,region,city,isp",
    ),
    ("ip2region/ip.test.txt", '|', IP2REGION),
    ("ip2region/ipv4_source-head-tail.txt", '|', IP2REGION),
    ("ip2region/ipv6_source-tail.txt", '|', IP2REGION),
    ("ip2region/segments.tests.mixed", '|', IP2REGION),
    (
        "ipinfo/ip_country_asn_sample.csv",
        ',',
        "<,>,country,country_name,continent,continent_name,asn,as_name,as_domain",
    ),
    (
        "ipinfo/ip_geolocation_sample.csv",
        ',',
        "<,>,,city,region,country,latitude,longitude,postal_code,timezone",
    ),
    ("ipinfo/ipinfo_lite_sample.csv", ',', IPINFO_LITE),
    (
        "ipinfo/ipinfo_location_sample.csv",
        ',',
        "/,city,region,region_code,country,country_code,continent,continent_code,latitude,longitude,timezone,postal_code",
    ),
    ("iptoasn/ip2asn-combined-head-tail.tsv", '\t', IPTOASN),
    ("iptoasn/ip2asn-v4.tsv", '\t', IPTOASN),
    (
        "sapics/dbip-asn-ipv4-tail.csv",
        ',',
        "<,>,asn,as_organization",
    ),
    (
        "sapics/geo-asn-country-ipv6-num-tail.csv",
        ',',
        "<,>,country",
    ),
];

fn cells(line: &str, separator: char) -> Vec<&str> {
    let mut quoted = false;
    let cells = line.split(|character| {
        quoted ^= character == '"';
        character == separator && !quoted
    });
    cells.map(|cell| cell.trim().trim_matches('"')).collect()
}

fn address(cell: &str, file: &str) -> String {
    match cell.parse::<u128>() {
        Ok(bits) if file.contains("ipv6") => IpAddr::from(Ipv6Addr::from(bits)).to_string(),
        _ => cell.to_owned(),
    }
}

#[test]
#[ignore = "needs IP_SAMPLES"]
fn every_row_of_every_text_sample_answers_at_both_ends() {
    for (file, separator, columns) in SAMPLES {
        let mut rig = imported(&[sample(file)]);
        let text = fs::read_to_string(sample(file)).unwrap();
        let has_header = file.starts_with("ipinfo") || file.starts_with("database");
        let lines = text
            .trim_start_matches('\u{feff}')
            .lines()
            .skip(has_header.into());
        let mut ranges = 0;
        for line in lines.filter(|line| !line.starts_with('#')) {
            let cells = cells(line, separator);
            let is_route = separator == '|' && cells[0].contains('/');
            let columns = if is_route {
                "/,column3,column4"
            } else {
                columns
            };
            let (mut ends, mut record) = (Vec::new(), Record::new());
            for (name, &cell) in columns.split(',').zip(&cells) {
                match name {
                    "<" | ">" => ends.push(address(cell, file)),
                    "/" => ends.extend(crate::ends(cell)),
                    _ if name.is_empty() || ["", "-", "None"].contains(&cell) => {}
                    _ if separator == '|' && cell == "0" => {}
                    _ => drop(record.insert(name.to_owned(), cell.to_owned())),
                }
            }
            let is_gap = cells.get(2) == Some(&"-") || cells.last() == Some(&"Not routed");
            let expected = (!is_gap).then_some(record);
            assert_eq!(
                look_up(&mut rig, &ends),
                [expected.clone(), expected],
                "{file}: {line}"
            );
            ranges += i64::from(!is_gap);
        }
        assert!(ranges > 0, "{file}");
        assert_eq!(rig.client.int("IPRANGE.CARD t"), ranges, "{file}");
    }
}

#[test]
#[ignore = "needs IP_SAMPLES"]
fn ipinfos_json_gives_the_same_table_as_its_csv() {
    let table =
        |ending| imported(&[sample(&format!("ipinfo/ipinfo_lite_sample.{ending}"))]).table("t");
    assert_eq!(table("json"), table("csv"));
}

#[test]
#[ignore = "needs IP_SAMPLES"]
fn maxminds_older_csv_files_are_joined() {
    let city = "country_code=IL country=Israel region=Central District city=Mazor postal_code=34523 \
                latitude=32.0533 longitude=34.9275 time_zone=Asia/Jerusalem";
    for (edition, fields) in [
        ("city", city),
        ("country", "country_code=RW country=Rwanda"),
    ] {
        let files = ["blocks_ipv4", "locations"]
            .map(|part| sample(&format!("maxmind-csv-old/{edition}_{part}.csv")));
        assert_eq!(
            imported(&files).table("t"),
            [format!("34.231.23.0-34.231.23.255 {fields}")]
        );
    }
}
