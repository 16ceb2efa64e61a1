//! A look-alike of each text layout.

use crate::rig::{Rig, assert_reads};

#[test]
fn a_database_export_gives_each_bound_once() {
    let rows = "\"IPSTART\"\t\"IPSTARTDIGITAL\"\t\"IPEND\"\t\"IPENDDIGITAL\"\t\"CITY\"\t\"TYPE\"\n\
                \"2.0.0.0\"\t33554432\t\"2.0.0.255\"\t33554687\t\"广州市\"\t\"\"\n";
    let expected = ["2.0.0.0-2.0.0.255 city=广州市"];
    assert_reads("header", rows, &expected);
    assert_reads("header", rows.replace("33554432", "3.36E+07"), &expected);
    assert_reads(
        "header",
        "CITY,IPEND,IPSTART\n广州市,2.0.0.255,2.0.0.0\n",
        &expected,
    );
    let headless = rows.split_once('\n').unwrap().1;
    assert_reads("unnamed", headless, &["2.0.0.0-2.0.0.255 column5=广州市"]);
}

#[test]
fn flags_counts_and_pages_are_not_taken_for_bounds() {
    assert_reads(
        "header",
        "ip,block,ipv4\n192.0.2.1,1,1\n",
        &["192.0.2.1-192.0.2.1 block=1 ipv4=1"],
    );
    let counted = "lower,upper,num_addresses\n1.0.0.0,1.0.0.9,10\n";
    assert_reads("header", counted, &["1.0.0.0-1.0.0.9 num_addresses=10"]);
    let page = r#"{"from": 1, "to": 50, "data": [{"ip": "192.0.2.1"}]}"#;
    assert_reads("JSON", page, &["192.0.2.1-192.0.2.1"]);
}

#[test]
fn a_plain_list_takes_addresses_cidrs_ranges_and_comments() {
    let list = "# a \"list\n192.0.2.1\n198.051.100.0/24 # padded\n\n203.0.113.5 - 203.0.113.9\n2001:db8::/127";
    let expected = [
        "192.0.2.1-192.0.2.1",
        "198.51.100.0-198.51.100.255",
        "203.0.113.5-203.0.113.9",
        "2001:db8::-2001:db8::1",
    ];
    assert_reads("a list of ranges", list, &expected);
}

#[test]
fn a_netmask_is_not_taken_for_the_end_of_a_range() {
    let expected = ["192.0.2.0-192.0.2.255", "198.51.0.0-198.51.255.255"];
    for rows in [
        "192.0.2.0 255.255.255.0\n198.51.0.0 255.255.0.0\n",
        "IP,Netmask\n192.0.2.0,255.255.255.0\n198.51.0.0,255.255.0.0\n",
        "network,cidr\n192.0.2.0,24\n198.51.0.0,/16\n",
    ] {
        assert_reads("2 IPv4", rows, &expected);
    }
}

#[test]
fn spamhaus_rows_nest_in_text_and_in_json() {
    let text = "; Spamhaus DROP List\n; Expires: soon\n192.0.2.0/24 ; SBL1\n192.0.2.8/31 ; SBL2\n";
    let expected = [
        "192.0.2.0-192.0.2.255 sblid=SBL1",
        "192.0.2.8-192.0.2.9 sblid=SBL2",
    ];
    assert_reads("Spamhaus", text, &expected);
    let json = r#"{"cidr":"192.0.2.0/24","sblid":"SBL1","rir":"arin"}
{"type":"metadata","timestamp":1,"size":9,"records":1}"#;
    assert_reads(
        "Spamhaus",
        json,
        &["192.0.2.0-192.0.2.255 sblid=SBL1 rir=arin"],
    );
}

#[test]
fn ip2location_editions_leave_out_gaps_and_dashes() {
    let cells = [
        "NA", "Namibia", "Khomas", "Windhoek", "-22.5", "17.08", "-", "+02:00",
    ];
    let fields = [
        " country_code=NA",
        " country=Namibia",
        " region=Khomas",
        " city=Windhoek",
        " latitude=-22.5",
        " longitude=17.08",
        "",
        " utc_offset=+02:00",
    ];
    let gap = ["-", "-", "-", "-", "0.000000", "0.000000", "-", "-"];
    for (edition, width) in [("DB1", 2), ("DB3", 4), ("DB5", 6), ("DB9", 7), ("DB11", 8)] {
        let [gap, row] = [gap, cells].map(|row| row[..width].join("\",\""));
        let rows =
            format!("\"0\",\"16777215\",\"{gap}\"\r\n\"16777216\",\"16777471\",\"{row}\"\r\n");
        let expected = format!("1.0.0.0-1.0.0.255{}", fields[..width].concat());
        assert_reads(&format!("IP2Location {edition}\n"), rows, &[&expected]);
    }
}

#[test]
fn ip2location_is_known_with_decimal_commas_and_a_provider_is_no_postcode() {
    let rows = "0;16777215;-;-;-;-;0;0\n16777216;16777471;NA;Namibia;Khomas;Windhoek;-22,5;17,08\n";
    let mut rig = Rig::default();
    rig.import("", rows).says("DB5").says("1 IPv4");
    let paid = "16777216,16777471,NA,Namibia,Khomas,Windhoek,-22.5,17.08,Big Net\n";
    rig.import("", paid).says("unnamed columns");
}

#[test]
fn ip2locations_ipv6_file_holds_ipv4_too() {
    let rows = r#""0","281470681743359","-","-"
"281470698520576","281470698520831","AU","Australia"
"42540766411282592856903984951653826560","42540766411282592856903984951653826561","JP","Japan"
"#;
    let expected = [
        "1.0.0.0-1.0.0.255 country_code=AU country=Australia",
        "2001:db8::-2001:db8::1 country_code=JP country=Japan",
    ];
    assert_reads("IP2Location", rows, &expected);
}

#[test]
fn one_large_number_far_down_makes_all_of_a_files_numbers_ipv6() {
    let mut rig = Rig::default();
    let small: String = (0..5000).map(|row| format!("{row},{row},AU\n")).collect();
    let large = "42540766411282592856903984951653826560";
    rig.import("", format!("{small}{large},{large},JP\n"))
        .says("0 IPv4, 5,001 IPv6");
    assert_eq!(rig.table()[1], "::1-::1 country=AU");
    rig.import("", &small).says("5,000 IPv4, 0 IPv6");
    rig.import("", small + "5000,4294967296,JP\n")
        .fails_with(":5001: 4294967296 is above the highest IPv4 address");
}

#[test]
fn db_ip_files_hold_both_families_and_zz_gaps() {
    let country = "0.0.0.0,0.255.255.255,ZZ\n1.0.0.0,1.0.0.9,NA\n2001:db8::,2001:db8::9,JP\n";
    let expected = [
        "1.0.0.0-1.0.0.9 country=NA",
        "2001:db8::-2001:db8::9 country=JP",
    ];
    assert_reads("DB-IP", country, &expected);
    assert_reads("DB-IP", format!("# fetched today\n{country}"), &expected);
    let city = "0.0.0.0,0.255.255.255,ZZ,ZZ,,,0,0\n1.0.0.0,1.0.0.9,NA,US,Ohio,\"Lima, North\",40.7,-84.1\n";
    let fields =
        "continent=NA country=US region=Ohio city=Lima, North latitude=40.7 longitude=-84.1";
    assert_reads("DB-IP city", city, &[&format!("1.0.0.0-1.0.0.9 {fields}")]);
}

#[test]
fn ipinfo_files_keep_values_as_text_and_drop_the_join_key() {
    let expected = ["1.0.0.7-1.0.0.7 country=NA postal_code=07047 latitude=1.50"];
    for rows in [
        "start_ip,end_ip,join_key,country,postal_code,asn,latitude\n1.0.0.7,1.0.0.7,1.0.0.0,NA,07047,,1.50\n",
        "network,country,postal_code,asn,latitude\n1.0.0.7,NA,07047,,1.50\n",
        r#"{"network": "1.0.0.7", "country": "NA", "postal_code": "07047", "asn": null, "latitude": 1.50}"#,
    ] {
        assert_reads("1 IPv4", rows, &expected);
    }
}

#[test]
fn iptoasn_has_no_quoting_and_ends_at_the_highest_address() {
    let top = "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff";
    let rows = format!(
        "1.0.0.0\t1.0.0.9\t64500\tUS\t\"Big Net, Inc.\n1.0.1.0\t1.0.1.9\t64501\tNone\t\"A\" #2\n\
         {top}\t{top}\t0\tNone\tNot routed\n"
    );
    let expected = [
        "1.0.0.0-1.0.0.9 asn=64500 country=US description=\"Big Net, Inc.",
        "1.0.1.0-1.0.1.9 asn=64501 description=\"A\" #2",
    ];
    assert_reads("iptoasn", rows, &expected);
}

#[test]
fn ip_location_db_gives_as_numbers_in_text_and_in_decimals() {
    let expected = ["1.0.0.0-1.0.0.255 asn=64500 as_organization=Net, Inc."];
    for bounds in ["1.0.0.0,1.0.0.255", "16777216,16777471"] {
        assert_reads(
            "AS number",
            format!("{bounds},64500,\"Net, Inc.\"\n"),
            &expected,
        );
    }
}

#[test]
fn ip2regions_three_layouts_are_told_apart() {
    let expected = "1.0.1.0-1.0.1.9 country=中国 region=福建省 isp=电信";
    assert_reads(
        "until 2023",
        "1.0.1.0|1.0.1.9|中国|0|福建省|0|电信\n",
        &[expected],
    );
    let coded = format!("{expected} country_code=CN");
    assert_reads(
        "country codes",
        "1.0.1.0|1.0.1.9|中国|福建省|0|电信|CN\n",
        &[&coded],
    );
    let mixed = "1.0.1.0|1.0.1.9|中国|福建省|0|电信\n# cidr\n1.0.0.0/30|日本|0|0|0\n2.0.0.0/31|3491 4766|IGP\n";
    let others = [
        "1.0.0.0-1.0.0.3 country=日本",
        "2.0.0.0-2.0.0.1 column3=3491 4766 column4=IGP",
    ];
    assert_reads("four fields", mixed, &[others[0], expected, others[1]]);
}

#[test]
fn cz88_is_gbk_and_ends_with_its_row_count() {
    let rows = b"1.0.0.0         1.0.0.255       \xc3\xc0\xb9\xfa Net  \"One\" Inc\r\n\
                 1.0.1.0         1.0.3.255       \xb8\xa3\xbd\xa8\xca\xa1 \xb5\xe7\xd0\xc5\r\n\r\n\r\n";
    let with_count = |count: &[u8]| {
        let sentence = b"IP\xca\xfd\xbe\xdd\xbf\xe2\xb9\xb2\xd3\xd0\xca\xfd\xbe\xdd \xa3\xba ";
        [&rows[..], sentence, count, b" \xcc\xf5\r\n"].concat()
    };
    let mut rig = Rig::default();
    rig.import("", with_count(b"2")).fails_with("--encoding");
    rig.import("--encoding gbk", with_count(b"3"))
        .fails_with("cut short");
    let from_zero = [b"0.0.0.0 0.255.255.255 IANA\r\n", &rows[..], &rows[..]].concat();
    rig.import("--encoding gbk", from_zero)
        .fails_with("counts its rows is missing");
    rig.import("--encoding gbk", with_count(b"2")).says("CZ88");
    let expected = [
        "1.0.0.0-1.0.0.255 place=美国 detail=Net  \"One\" Inc",
        "1.0.1.0-1.0.3.255 place=福建省 detail=电信",
    ];
    assert_eq!(rig.table(), expected);
}

#[test]
fn tors_two_files_make_one_table() {
    let mut rig = Rig::default();
    rig.file("geoip", "# Vendor: X\n5,9,??\n16777216,16777471,AU\n");
    rig.file(
        "geoip6",
        "# Vendor: X\n2001:db8::,2001:db8::ff,ZZ\nfd42::,fd42::ff,??\n",
    );
    rig.import("geoip geoip6", "")
        .says("geoip6: Tor")
        .says("2 rows marked as unassigned");
    assert_eq!(
        rig.table(),
        [
            "1.0.0.0-1.0.0.255 country=AU",
            "2001:db8::-2001:db8::ff country=ZZ"
        ]
    );
}

#[test]
fn a_geofeed_row_without_values_masks_a_wider_one() {
    let feed = " 192.0.2.0/24 ,US,US-NJ, Newark ,07047,extra\n# note\n192.0.2.0/28,,,,\n198.51.100.0/31,AT # new\n";
    let expected = [
        "192.0.2.0-192.0.2.15",
        "192.0.2.0-192.0.2.255 country=US region=US-NJ city=Newark postal_code=07047",
        "198.51.100.0-198.51.100.1 country=AT",
    ];
    assert_reads("geofeed", feed, &expected);
}

#[test]
fn rir_statistics_count_ipv4_addresses_and_give_ipv6_prefixes() {
    let numbers: String = (1..=2000)
        .map(|n| format!("arin|US|asn|{n}|1|19900101|assigned|x\n"))
        .collect();
    let head = format!(
        "2.3|arin|1700000000|2002|19700101|20240101|-0500\narin|*|asn|*|2000|summary\narin|*|ipv4|*|1|summary\n{numbers}"
    );
    let rows =
        "arin|US|ipv4|1.0.0.0|768|20110412|allocated\narin|CA|ipv6|2001:db8::|127||assigned|a1\n";
    let expected = [
        "1.0.0.0-1.0.2.255 registry=arin country=US date=20110412 status=allocated",
        "2001:db8::-2001:db8::1 registry=arin country=CA status=assigned opaque_id=a1",
    ];
    assert_reads(
        "2,000 rows of AS numbers",
        format!("{head}{rows}"),
        &expected,
    );
    Rig::default().import("", head).fails_with("cut short");
}

#[test]
fn aws_services_are_joined_and_google_is_read_too() {
    let aws = r#"{
  "syncToken": "1",
  "prefixes": [
    {"ip_prefix": "192.0.2.0/31", "region": "eu-west-1", "service": "AMAZON"},
    {"ip_prefix": "198.51.100.0/31", "region": "GLOBAL", "service": "S3"},
    {"ip_prefix": "192.0.2.0/31", "region": "eu-west-1", "service": "EC2"}
  ],
  "ipv6_prefixes": [{"ipv6_prefix": "2001:db8::/127", "region": "GLOBAL", "service": "S3"}]
}"#;
    let expected = [
        "192.0.2.0-192.0.2.1 region=eu-west-1 service=AMAZON,EC2",
        "198.51.100.0-198.51.100.1 region=GLOBAL service=S3",
        "2001:db8::-2001:db8::1 region=GLOBAL service=S3",
    ];
    assert_reads("JSON", aws, &expected);
    assert_reads("JSON", aws.replace('\n', ""), &expected);
    let google = r#"{"prefixes":[{"ipv4Prefix":"192.0.2.0/31","scope":"asia"},{"ipv6Prefix":"2001:db8::/127"}]}"#;
    assert_reads(
        "JSON",
        google,
        &["192.0.2.0-192.0.2.1 scope=asia", "2001:db8::-2001:db8::1"],
    );
}

#[test]
fn other_json_flattens_to_dotted_paths() {
    let rows = r#"[{"Start": 16777216, "End": 16777217, "as": {"name": "A\"B", "peers": [1, 2]}}]"#;
    assert_reads(
        "JSON",
        rows,
        &["1.0.0.0-1.0.0.1 as.name=A\"B as.peers.0=1 as.peers.1=2"],
    );
    let lists = r#"{"result": {"hooks": ["192.0.2.0/31"], "domains": ["example.com"]}}"#;
    assert_reads("JSON list", lists, &["192.0.2.0-192.0.2.1 list=hooks"]);
}

#[test]
fn columns_that_fit_no_layout_or_two_are_numbered() {
    let expected = ["1.0.0.0-1.0.0.9 column3=AU column4=Sydney"];
    assert_reads("--columns", "1.0.0.0,1.0.0.9,AU,Sydney\n", &expected);
    assert_reads(
        "--format",
        "1.0.0.0|1.0.0.9|日本|0|0|0|0\n",
        &["1.0.0.0-1.0.0.9 column3=日本 column4=0 column5=0 column6=0 column7=0"],
    );
}

#[test]
fn a_header_names_the_fields_whatever_it_calls_the_bounds() {
    assert_reads(
        "header",
        "起始,结束,城市\n1.0.0.0,1.0.0.9,福州\n",
        &["1.0.0.0-1.0.0.9 城市=福州"],
    );
    let times = "first,last,ip,range\n1700000000,1700000900,192.0.2.1,wide\n";
    assert_reads(
        "header",
        times,
        &["192.0.2.1-192.0.2.1 first=1700000000 last=1700000900 range_=wide"],
    );
    let marked = "#,name,cidr\n1,x,192.0.2.0/31\n#2,y,192.0.2.2/31\n# note\n";
    assert_reads(
        "header",
        marked,
        &[
            "192.0.2.0-192.0.2.1 #=1 name=x",
            "192.0.2.2-192.0.2.3 #=#2 name=y",
        ],
    );
}
