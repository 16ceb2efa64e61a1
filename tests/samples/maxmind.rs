//! MaxMind DB files against their published answers and the `maxminddb` crate.

use std::fs;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use bloomrange_iptable::Range;
use maxminddb::{Reader, WithinOptions};
use serde_json::Value;

use crate::{Record, ends, imported, look_up, named_by, sample};

const FIELDS: [(&str, &str); 10] = [
    ("country_code", "/country/iso_code"),
    ("country", "/country/names/en"),
    ("region", "/subdivisions/0/names/en"),
    ("city", "/city/names/en"),
    ("postal_code", "/postal/code"),
    ("latitude", "/location/latitude"),
    ("longitude", "/location/longitude"),
    ("time_zone", "/location/time_zone"),
    ("asn", "/autonomous_system_number"),
    ("as_organization", "/autonomous_system_organization"),
];

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        number => number.as_f64().unwrap().to_string(),
    }
}

fn expected(record: &Value) -> Record {
    let field = |&(name, path): &(&str, &str)| Some((name.to_owned(), text(record.pointer(path)?)));
    FIELDS.iter().filter_map(field).collect()
}

#[test]
#[ignore = "needs IP_SAMPLES"]
fn test_databases_match_their_json_at_both_ends_of_every_network() {
    for (name, parts) in [
        ("GeoLite2-City-Test", &["json"][..]),
        ("GeoLite2-ASN-Test", &["json"]),
        ("GeoIP2-Country-Test", &["part1.json", "part2.json"]),
    ] {
        let mut rig = imported(&[sample(&format!("mmdb/{name}.mmdb"))]);
        let mut networks = Vec::new();
        for part in parts {
            let json = fs::read(sample(&format!("mmdb/{name}.{part}"))).unwrap();
            let entries: Vec<serde_json::Map<_, _>> = serde_json::from_slice(&json).unwrap();
            networks.extend(entries.into_iter().flatten());
        }
        assert!(networks.len() > 200, "{name}");
        for (network, record) in &networks {
            // The JSON writes some IPv4 networks where the file keeps them, at `::/96`.
            let ends =
                ends(network).map(|end| match end.parse::<Ipv6Addr>().map(Ipv6Addr::to_bits) {
                    Ok(bits @ ..=0xffff_ffff) => bits.to_string(),
                    _ => end,
                });
            for found in look_up(&mut rig, &ends) {
                assert_eq!(found, Some(expected(record)), "{name} {network}");
            }
        }
    }
}

#[test]
#[ignore = "needs IP_SAMPLES"]
fn flat_databases_match_the_crate_at_both_ends_of_every_network() {
    let tests =
        ["ipv4-24", "ipv6-24", "mixed-24", "mixed-28", "mixed-32"].map(|it| format!("test-{it}"));
    let others = ["no-ipv4-search-tree", "string-value-entries"].map(String::from);
    let names = tests
        .iter()
        .chain(&others)
        .map(|name| format!("mmdb/MaxMind-DB-{name}.mmdb"));
    for name in names.chain(["ipinfo/ipinfo_lite_sample.mmdb".to_owned()]) {
        let mut rig = imported(&[sample(&name)]);
        let database = Reader::open_readfile(sample(&name)).unwrap();
        for network in database.networks(WithinOptions::default()).unwrap() {
            let network = network.unwrap();
            let mut record: Record = match network.decode().unwrap().unwrap() {
                Value::Object(members) => members
                    .iter()
                    .map(|(name, value)| (name.clone(), text(value)))
                    .collect(),
                bare => [("value".to_owned(), text(&bare))].into(),
            };
            record.retain(|_, value| !value.is_empty());
            let ends = ends(&network.network().unwrap().to_string());
            assert_eq!(
                look_up(&mut rig, &ends),
                [Some(record.clone()), Some(record)],
                "{name} {ends:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs IP_SAMPLES"]
fn every_type_of_value_prints_as_itself() {
    let mut rig = imported(&[sample("mmdb/MaxMind-DB-test-decoder.mmdb")]);
    let record = look_up(&mut rig, &["1.1.1.1".to_owned()])
        .remove(0)
        .unwrap();
    for (name, value) in [
        ("array.2", "3"),
        ("boolean", "true"),
        ("bytes", "AAAAKg=="),
        ("double", "42.123456"),
        ("float", "1.1"),
        ("int32", "-268435456"),
        ("map.mapX.utf8_stringX", "hello"),
        ("uint64", "1152921504606846976"),
        ("uint128", "1329227995784915872903807060280344576"),
    ] {
        assert_eq!(record[name], value);
    }
}

#[test]
#[ignore = "needs GEOLITE2_CITY"]
fn geolite2_city_agrees_with_the_crate_on_a_million_addresses_in_45_mb() {
    let path = named_by("GEOLITE2_CITY");
    let mut rig = imported(std::slice::from_ref(&path));
    assert!(rig.client.int("MEMORY USAGE t") <= 45_000_000);
    let database = Reader::open_readfile(path).unwrap();
    // Random IPv6 addresses nearly all miss, so they are taken in and beside real networks.
    let global = database.within("2003::/16".parse().unwrap(), WithinOptions::default());
    let wider = database.within("2400::/6".parse().unwrap(), WithinOptions::default());
    let european = database.within("2a00::/12".parse().unwrap(), WithinOptions::default());
    let networks = [global, wider, european]
        .into_iter()
        .flat_map(Result::unwrap);
    let networks: Vec<Range> = networks
        .map(|it| it.unwrap().network().unwrap().to_string().parse().unwrap())
        .collect();
    let mut random = fastrand::Rng::with_seed(6);
    let mut address = |index: usize| -> IpAddr {
        let network = networks[random.usize(..networks.len())];
        match index % 10 {
            0 => Ipv6Addr::from(random.u128(network.first_bits()..=network.last_bits())).into(),
            1 => Ipv6Addr::from(network.last_bits() + 1).into(),
            _ => Ipv4Addr::from(random.u32(..)).into(),
        }
    };
    let (mut answers, mut hits) = (std::collections::HashMap::new(), 0);
    for _ in 0..1000 {
        let addresses: Vec<_> = (0..1000).map(&mut address).collect();
        let texts: Vec<_> = addresses.iter().map(IpAddr::to_string).collect();
        for (address, found) in addresses.iter().zip(look_up(&mut rig, &texts)) {
            let answer = database.lookup(*address).unwrap();
            let decode = || answer.decode().unwrap().as_ref().map(expected);
            assert_eq!(
                &found,
                answers.entry(answer.offset()).or_insert_with(decode),
                "{address}"
            );
            hits += usize::from(found.is_some());
        }
    }
    assert!((700_000..950_000).contains(&hits), "{hits}");
}

#[test]
#[ignore = "needs IP_SAMPLES"]
fn a_network_that_covers_the_ipv4_subtree_answers_for_ipv4() {
    let mut rig = imported(&[sample("mmdb/MaxMind-DB-no-ipv4-search-tree.mmdb")]);
    let found = look_up(&mut rig, &["192.0.2.1".to_owned(), "::1:0:0".to_owned()]);
    assert!(found[0].is_some() && found[0] == found[1], "{found:?}");
}
