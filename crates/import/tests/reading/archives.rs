//! Compression, and which members of an archive are read.

use std::io::Write;

use crate::inputs::{gzip, networks, tar, zip};
use crate::rig::{Rig, assert_refused};

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

type Compressor = fn(&[u8]) -> Vec<u8>;

const COMPRESSORS: [Compressor; 4] = [
    |bytes| gzip(bytes),
    bzip2,
    |bytes| liblzma::encode_all(bytes, 0).unwrap(),
    |bytes| zstd::encode_all(bytes, 1).unwrap(),
];

#[test]
fn every_compression_is_read_in_one_stream_in_two_and_around_a_tar() {
    let (mut rig, text) = (Rig::default(), networks(100, "new"));
    rig.import("", &text).says("100 IPv4");
    let table = rig.table();
    for compress in COMPRESSORS {
        let (head, tail) = text.as_bytes().split_at(99);
        for input in [
            compress(text.as_bytes()),
            [compress(head), compress(tail)].concat(),
            compress(&tar(&[("ranges", &text)])),
        ] {
            rig.import("", input).ok();
            assert_eq!(rig.table(), table);
        }
    }
}

#[test]
fn a_cut_or_empty_file_is_refused_in_every_compression() {
    for compress in COMPRESSORS {
        let whole = compress(networks(300, "new").as_bytes());
        for length in (12..whole.len()).step_by(37).chain([whole.len() - 1]) {
            assert_refused(&[(&whole[..length], "cut short")]);
        }
        assert_refused(&[(&compress(b""), "empty")]);
    }
}

#[test]
fn text_that_starts_like_a_signature_is_text() {
    Rig::default()
        .import("", "BZh,ip\nx,192.0.2.1\n")
        .says("1 IPv4");
}

#[test]
fn a_member_with_ranges_is_read_whatever_its_name() {
    let mut rig = Rig::default();
    for (name, contents) in [
        ("copyright_trolls.netset", "# Trolls\n192.0.2.0/24\n"),
        ("copyright.p2p", "Troll:192.0.2.0-192.0.2.255\n"),
        ("license-servers.txt", "name,cidr\none,192.0.2.0/24\n"),
        ("readme.jsonl", "{\"ip\":\"192.0.2.1\"}\n"),
        (".blocked", "192.0.2.1\n"),
    ] {
        rig.import("", zip(&[(name, contents)])).says("1 IPv4");
    }
}

#[test]
fn each_member_that_is_passed_over_is_named() {
    let members = [
        ("README.md", "A list.\nUse it so:\ndeny 192.0.2.9;\n"),
        ("LICENSE.rtf", "{\\rtf1 All rights}"),
        ("__MACOSX/._v4.csv", "\0\u{5}\u{16}\u{7}\0\u{2}\0\0"),
        ("v6.csv", "network,risk\n"),
        ("v4.csv", "network,risk\n192.0.2.0/24,85\n"),
    ];
    let outcome = Rig::default().import("", zip(&members));
    outcome.says("1 IPv4");
    for (name, _) in &members[..4] {
        outcome.says(&format!("{name}: passed over"));
    }
}

#[test]
fn a_member_of_any_other_name_must_be_data() {
    let members = [("v4.txt", "192.0.2.1\n"), ("v6.txt", "Quota exceeded\n")];
    assert_refused(&[(&zip(&members), "v6.txt: found no rows")]);
}

#[test]
fn zstd_may_have_its_longest_window() {
    let mut frame = zstd::encode_all(&b"192.0.2.1\n"[..], 1).unwrap();
    // The window's descriptor, as `zstd --long=31` writes it for a pipe.
    frame[5] = (31 - 10) << 3;
    Rig::default().import("", frame).says("1 IPv4");
}
