use std::net::{IpAddr, Ipv6Addr};

use bloomrange_iptable::ParseError::*;
use bloomrange_iptable::{Address, Family, ParseError, Range, Spelling};

fn address(text: &str, spelling: Spelling) -> Result<String, ParseError> {
    Address::parse(text.as_bytes(), spelling).map(|address| address.to_string())
}

fn range(text: &str, spelling: Spelling) -> Result<String, ParseError> {
    Range::parse(text.as_bytes(), spelling).map(|range| range.to_string())
}

#[test]
fn lookups_take_what_servers_log_and_commands_do_not() {
    for (text, plain) in [
        (" 1.2.3.4\t", "1.2.3.4"),
        ("1.2.3.4:65535", "1.2.3.4"),
        ("::ffff:1.2.3.4:80", "1.2.3.4"),
        ("[::ffff:1.2.3.4]:80", "1.2.3.4"),
        ("[2001:db8::1]", "2001:db8::1"),
        ("[2001:DB8::1]:443", "2001:db8::1"),
        ("fe80::1%eth0", "fe80::1"),
        ("[fe80::1%br-0.1]:22", "fe80::1"),
    ] {
        assert_eq!(address(text, Spelling::Lookup).as_deref(), Ok(plain));
        assert_eq!(
            address(text, Spelling::Command),
            Err(NotAnAddress),
            "{text}"
        );
    }
}

#[test]
fn a_bad_address_is_refused_with_its_cause() {
    for (text, cause) in [
        ("", NotAnAddress),
        ("1.2.3", NotAnAddress),
        ("1.2.3.256", NotAnAddress),
        ("1.2.3.4.", NotAnAddress),
        ("1.2.3.4/8", NotAnAddress),
        ("1.2.3.4%eth0", NotAnAddress),
        ("[1.2.3.4]", NotAnAddress),
        ("[::1]80", NotAnAddress),
        ("fe80::1%", NotAnAddress),
        ("1:2:3:4:5:6:7:8:80", NotAnAddress),
        ("123:80", NotAnAddress),
        ("+1", NotAnAddress),
        ("192.012.1.1", ZeroPadded),
        ("192.012.1.1:80", ZeroPadded),
        ("::ffff:192.012.1.1", ZeroPadded),
        ("010", ZeroPadded),
        ("4294967296", NumberTooLarge),
        ("1.2.3.4:65536", BadPort),
        ("[::1]:", BadPort),
    ] {
        assert_eq!(address(text, Spelling::Lookup), Err(cause), "{text}");
    }
}

#[test]
fn a_range_is_an_address_a_cidr_or_two_bounds() {
    for (text, shown) in [
        ("4294967295", "255.255.255.255-255.255.255.255"),
        ("0-100", "0.0.0.0-0.0.0.100"),
        ("10.1.2.3/8", "10.0.0.0-10.255.255.255"),
        ("1.2.3.4/0", "0.0.0.0-255.255.255.255"),
        ("1.2.3.4/32", "1.2.3.4-1.2.3.4"),
        ("::/0", "::-ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff"),
        ("::1/128", "::1-::1"),
        ("::ffff:1.2.3.4/120", "1.2.3.0-1.2.3.255"),
        ("1.2.3.4-::ffff:102:309", "1.2.3.4-1.2.3.9"),
        ("::ffff:0:0/96", "::ffff:0.0.0.0-::ffff:255.255.255.255"),
        ("::1-::ffff:1.2.3.4", "::1-::ffff:1.2.3.4"),
    ] {
        assert_eq!(range(text, Spelling::Command).as_deref(), Ok(shown));
        assert_eq!(shown.parse::<Range>(), text.parse());
    }
    for (text, cause) in [
        ("2-1", Reversed),
        ("1.2.3.4-2001::", MixedFamilies),
        ("1.2.3.4/33", BadPrefix),
        ("::/129", BadPrefix),
        ("1.2.3.4/", BadPrefix),
        ("10/8", PrefixOnNumber),
        ("1.2.3.4-", NotAnAddress),
        ("1-2-3", NotAnAddress),
    ] {
        assert_eq!(range(text, Spelling::Command), Err(cause), "{text}");
    }
}

#[test]
fn files_may_pad_and_say_which_family_their_numbers_are() {
    let v6 = Spelling::File {
        decimals: Family::V6,
    };
    for (text, spelling, shown) in [
        (
            " 001.002.010.000 - 001.002.010.099 ",
            Spelling::FILE,
            "1.2.10.0-1.2.10.99",
        ),
        ("0016777216", Spelling::FILE, "1.0.0.0-1.0.0.0"),
        ("0-255", v6, "::-::ff"),
        ("281470681743360-281470681743615", v6, "0.0.0.0-0.0.0.255"),
        (
            &format!("1-{}", u128::MAX),
            v6,
            "::1-ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff",
        ),
    ] {
        assert_eq!(range(text, spelling).as_deref(), Ok(shown));
    }
    assert_eq!(range(&format!("{}0", u128::MAX), v6), Err(NumberTooLarge));
}

#[test]
fn parsing_agrees_with_the_standard_library() {
    let mut random = fastrand::Rng::with_seed(1);
    let pieces = [
        "0", "1", "25", "255", "ffff", "A0", "1:2:3", ":", ":", "::", ".", "1.2.3.4",
    ];
    let mut accepted = 0;
    for _ in 0..300_000 {
        let count = random.usize(2..12);
        let text: String = (0..count).filter_map(|_| random.choice(pieces)).collect();
        if text.contains([':', '.']) {
            let expected = text.parse::<IpAddr>().ok().map(Address::from);
            assert_eq!(text.parse::<Address>().ok(), expected, "{text}");
            accepted += usize::from(expected.is_some());
        }
    }
    assert!(accepted > 1000);
}

#[test]
fn no_stray_byte_passes_for_part_of_a_dotted_address() {
    for good in ["1.2.3.4", "10.0.255.7", "192.168.100.200"] {
        for (at, byte) in (0..=good.len()).flat_map(|at| (0..=255).map(move |byte| (at, byte))) {
            for replaced in [at..at, at..good.len().min(at + 1)] {
                let mut text = good.as_bytes().to_vec();
                text.splice(replaced, [byte]);
                let expected = str::from_utf8(&text)
                    .ok()
                    .and_then(|text| text.parse::<IpAddr>().ok());
                assert_eq!(
                    Address::parse(&text, Spelling::Command).ok(),
                    expected.map(Address::from)
                );
            }
        }
    }
}

#[test]
fn printing_agrees_with_the_standard_library() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..50_000 {
        let groups = [(); 8].map(|()| random.u16(..).unbounded_shr(random.u32(..32)));
        for address in [
            Address::v4(random.u32(..)),
            Address::v6(Ipv6Addr::from(groups).to_bits()),
        ] {
            let text = Range::from(address).to_string();
            assert_eq!(text, format!("{address}-{address}"));
            assert_eq!(text.parse(), Ok(Range::from(address)));
        }
    }
}

#[test]
fn a_short_prefix_on_a_mapped_address_is_refused_unless_it_is_replayed() {
    for spelling in [Spelling::Command, Spelling::FILE] {
        for prefix in [0, 24, 32, 64, 95, 96] {
            let text = format!("::ffff:192.0.2.1/{prefix}");
            let parsed = Range::parse(text.as_bytes(), spelling);
            assert_eq!(parsed, Err(ParseError::PrefixOnMapped));
        }
    }
    let replayed = Range::parse(b"::ffff:192.0.2.1/64", Spelling::Replayed);
    assert_eq!(replayed, "::/64".parse());
    assert_eq!(
        "::ffff:192.0.2.1/120".parse(),
        "192.0.2.0/24".parse::<Range>()
    );
}

#[test]
fn a_zone_does_not_swallow_what_follows_it() {
    let parses = |text: &str| Address::parse(text.as_bytes(), Spelling::Lookup).is_ok();
    assert!(parses("fe80::1%eth0.100") && parses("[fe80::1%25en0]:80"));
    assert!(
        !parses("fe80::1%eth0, 2.2.2.2") && !parses("fe80::1%eth0 x") && !parses("fe80::1%a/64")
    );
}
