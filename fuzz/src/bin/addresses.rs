//! Addresses and ranges in every spelling, against the standard library and their own printing.

#![no_main]

use std::net::IpAddr;

use bloomrange_iptable::{Address, Family, Range, Spelling};

bloomrange_fuzz::target!(check, seeds());

const RANGES: [&str; 8] = [
    "10.0.0.0/8",
    "10.1.0.0/16",
    "10.1.2.3",
    "11.0.0.0-11.0.0.77",
    "255.255.255.255",
    "::/0",
    "2001:db8::/32",
    "2001:db8::1-2001:db8::ff",
];

const SPELLINGS: [Spelling; 4] = [
    Spelling::Command,
    Spelling::Lookup,
    Spelling::FILE,
    Spelling::File {
        decimals: Family::V6,
    },
];

fn check(input: &[u8]) {
    let plain: Option<IpAddr> = str::from_utf8(input)
        .ok()
        .and_then(|text| text.parse().ok());
    for spelling in SPELLINGS {
        let address = Address::parse(input, spelling).ok();
        if let Some(plain) = plain {
            assert_eq!(address, Some(plain.into()));
        }
        if let Some(address) = address {
            assert_eq!(address.to_string().parse().ok(), Some(address));
        }
        // Replicas and SCAN get ranges as text, so the text must name the same range.
        if let Ok(range) = Range::parse(input, spelling) {
            let text = range.text();
            let again = Range::parse(text.as_bytes(), Spelling::Command);
            assert_eq!(again.ok(), Some(range));
        }
        let (first, last) = input.split_at(input.len() / 2);
        Range::parse_bounds(first, last, spelling).ok();
    }
    if plain.is_none() && input.iter().any(|byte| b".:".contains(byte)) {
        assert!(Address::parse(input, Spelling::Command).is_err());
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let logged = [
        " 1.2.3.4:80 ",
        "[::1]:443",
        "fe80::1%eth0",
        "::ffff:1.2.3.4/120",
        "4294967295",
        "001.002.003.004",
    ];
    RANGES.into_iter().chain(logged).map(Vec::from).collect()
}
