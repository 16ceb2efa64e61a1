//! Addresses and ranges in every spelling, against the standard library and their own printing.

use std::net::IpAddr;

use bloomrange_iptable::{Address, Family, Range, Spelling};

use crate::samples::RANGES;

const SPELLINGS: [Spelling; 4] = [
    Spelling::Command,
    Spelling::Lookup,
    Spelling::FILE,
    Spelling::File {
        decimals: Family::V6,
    },
];

pub fn check(input: &[u8]) {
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

pub fn seeds() -> Vec<Vec<u8>> {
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
