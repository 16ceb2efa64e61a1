//! MaxMind DB and MaxMind CSV.

use serde_json::json;

use crate::inputs::{gzip, zip};
use crate::mmdb_writer::database;
use crate::rig::Rig;

const BLOCKS: &str = "network,geoname_id,registered_country_geoname_id,postal_code,latitude,longitude,accuracy_radius\n";
const LOCATIONS: &str =
    "geoname_id,locale_code,country_iso_code,country_name,subdivision_1_name,city_name,time_zone\n";

fn city_database() -> Vec<u8> {
    let cologne = |radius: u32| {
        json!({
            "city": {"names": {"en": "Cologne", "de": "Köln"}},
            "country": {"iso_code": "DE", "names": {"en": "Germany", "de": "Deutschland"}},
            "location": {"latitude": 50.95, "longitude": 7.0, "time_zone": "Europe/Berlin", "accuracy_radius": radius},
            "postal": {"code": "05067"},
            "subdivisions": [{"names": {"en": "NRW"}}, {"names": {"en": "District"}}],
        })
    };
    let registered = json!({"registered_country": {"iso_code": "FR", "names": {"en": "France"}}});
    database(&[
        ("1.0.0.0/24", cologne(5)),
        ("1.0.1.0/25", cologne(20)),
        ("1.0.2.0/24", cologne(5)),
        ("2001:db8::/127", registered),
    ])
}

fn city_files() -> [(&'static str, String); 4] {
    let ipv4 = "1.0.0.0/24,7,9,05067,50.9500,7.0000,5\n1.0.1.0/25,7,9,05067,50.9500,7.0000,20\n\
                1.0.2.0/24,7,9,05067,50.9500,7.0000,5\n";
    let english = "7,en,DE,Germany,NRW,Cologne,Europe/Berlin\n9,en,FR,France,,,\n";
    [
        ("X-Blocks-IPv4.csv", format!("{BLOCKS}{ipv4}")),
        (
            "X-Locations-de.csv",
            format!("{LOCATIONS}7,de,DE,Deutschland,,Köln,Europe/Berlin\n"),
        ),
        ("X-Locations-en.csv", format!("{LOCATIONS}{english}")),
        (
            "X-Blocks-IPv6.csv",
            format!("{BLOCKS}2001:db8::/127,,9,,,,\n"),
        ),
    ]
}

fn city_zip() -> Vec<u8> {
    let files = city_files().map(|(name, text)| (format!("X_2024/{name}"), text));
    let mut members: Vec<_> = files
        .iter()
        .map(|(name, text)| (&**name, &**text))
        .collect();
    members.push(("X_2024/COPYRIGHT.txt", "Database and contents"));
    zip(&members)
}

#[test]
fn both_city_formats_give_eight_fields_merged_neighbours_and_ipv4_once() {
    let mut rig = Rig::default();
    for (option, country, city) in [
        ("", "Germany", "Cologne"),
        ("--language de", "Deutschland", "Köln"),
    ] {
        let fields = format!(
            "country_code=DE country={country} region=NRW city={city} postal_code=05067 \
             latitude=50.95 longitude=7 time_zone=Europe/Berlin"
        );
        let expected = [
            format!("1.0.0.0-1.0.1.127 {fields}"),
            format!("1.0.2.0-1.0.2.255 {fields}"),
            "2001:db8::-2001:db8::1".to_owned(),
        ];
        for input in [city_database(), gzip(city_database()), city_zip()] {
            rig.import(option, input).says("MaxMind");
            assert_eq!(rig.table(), expected);
        }
    }
}

#[test]
fn fields_reaches_beyond_the_eight_and_decides_what_merges() {
    let mut rig = Rig::default();
    for (input, name) in [
        (city_database(), "location.accuracy_radius"),
        (city_zip(), "accuracy_radius"),
    ] {
        rig.import(&format!("--fields {name},city"), &input).ok();
        assert_eq!(
            rig.table()[1],
            format!("1.0.1.0-1.0.1.127 {name}=20 city=Cologne")
        );
        rig.import("--fields town", &input)
            .fails_with("'town', which the input lacks");
        rig.import("--language fr", &input)
            .fails_with("--language takes: de, en");
    }
}

#[test]
fn both_asn_formats_give_the_same_two_fields() {
    let mut rig = Rig::default();
    let record =
        json!({"autonomous_system_number": 64500, "autonomous_system_organization": "Net"});
    let csv = "network,autonomous_system_number,autonomous_system_organization\n\
               1.0.0.0/24,64500,Net\n1.0.1.0/24,64500,Net\n";
    for input in [
        database(&[("1.0.0.0/24", record.clone()), ("1.0.1.0/24", record)]),
        csv.into(),
    ] {
        rig.import("", input).ok();
        assert_eq!(
            rig.table(),
            ["1.0.0.0-1.0.1.255 asn=64500 as_organization=Net"]
        );
    }
}

#[test]
fn other_databases_flatten_to_dotted_paths() {
    let mut rig = Rig::default();
    let record = json!({"country": "NA", "risk": {"f32": 1.1, "tags": ["a", true]}});
    rig.import(
        "",
        database(&[("1.0.0.0/31", record), ("2.0.0.0/31", json!("bare"))]),
    )
    .ok();
    let expected = [
        "1.0.0.0-1.0.0.1 country=NA risk.f32=1.1 risk.tags.0=a risk.tags.1=true",
        "2.0.0.0-2.0.0.1 value=bare",
    ];
    assert_eq!(rig.table(), expected);
}

#[test]
fn a_cut_database_or_a_missing_location_is_refused() {
    let mut rig = Rig::default();
    rig.import("", &city_database()[..2000])
        .fails_with("cut short");
    city_files()
        .iter()
        .for_each(|(name, text)| rig.file(name, text));
    rig.import("X-Blocks-IPv4.csv", "")
        .fails_with("need their Locations file");
    rig.import(
        "X-Blocks-IPv4.csv -",
        format!("{LOCATIONS}9,en,FR,France,,,\n"),
    )
    .fails_with("X-Blocks-IPv4.csv:2: geoname_id '7' is in no Locations file");
}

#[test]
fn a_later_file_corrects_maxminds_rows() {
    let mut rig = Rig::default();
    rig.file("city.zip", city_zip());
    rig.import("city.zip -", "network,city\n1.0.2.0/24,Bonn\n")
        .ok();
    assert_eq!(rig.table()[1], "1.0.2.0-1.0.2.255 city=Bonn");
}

#[test]
fn enterprise_blocks_are_joined_with_their_providers_in_any_order() {
    let mut rig = Rig::default();
    let header = "network,geoname_id,registered_country_geoname_id,isp_id\n";
    rig.file(
        "blocks",
        format!("{header}1.0.0.0/31,7,7,3\n2.0.0.0/31,7,7,\n"),
    );
    rig.file("places", format!("{LOCATIONS}7,en,DE,Germany,NRW,Bonn,\n"));
    rig.file("isp", "isp_id,isp,autonomous_system_number\n3,Net,64500\n");
    for files in ["blocks places isp", "isp places blocks"] {
        rig.import(&format!("{files} --fields isp,city"), "").ok();
        let expected = [
            "1.0.0.0-1.0.0.1 isp=Net city=Bonn",
            "2.0.0.0-2.0.0.1 city=Bonn",
        ];
        assert_eq!(rig.table(), expected);
    }
    rig.import("- places isp", format!("{header}1.0.0.0/31,7,7,4\n"))
        .fails_with(":2: isp_id '4' is in no ISP file");
}
