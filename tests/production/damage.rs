//! Damaged and hand-made values: each is refused, or works like any other.

use bloomrange_testkit::{Client, Config, Server};

use crate::script::{self, SETTINGS, Way};
use crate::support::assert_holds;

/// Ends a RESTORE payload with its right CRC-64, so that the damage reaches the module.
fn sealed(value: &[u8], version: &[u8]) -> Vec<u8> {
    let body = [value, version].concat();
    let shift = |crc: u64, _| (crc >> 1) ^ ((crc & 1) * 0x95ac_9329_ac4b_c9b5);
    let crc = (body.iter()).fold(0, |crc, &byte| (0..8).fold(crc ^ u64::from(byte), shift));
    [&body[..], &crc.to_le_bytes()].concat()
}

#[test]
fn a_damaged_restore_payload_of_any_type_never_stops_the_server() {
    let mut server = Config::with_module_args(SETTINGS)
        .line("rdbcompression no")
        .start();
    script::run(&server, "", Way::OneByOne);
    let mut client = server.client();
    client.run("BF.INSERT small-window WINDOW 3600 ITEMS a");
    client.run("BF.RESERVE small-classic 0.1 2 CLASSIC");
    client.run("BF.MADD small-classic a b c d");
    // The classic formats have no checksum, so some damage to them is a valid filter.
    for (key, is_checked) in [
        ("added", true),
        ("small-window", true),
        ("loaded-not", true),
        ("table", true),
        ("small-classic", false),
        ("loaded-classic-not", false),
    ] {
        let payload: Vec<u8> = client.get(&format!("DUMP {key}"));
        let (value, footer) = payload.split_at(payload.len() - 10);
        let mut restores = |value: &[u8]| {
            let payload = sealed(value, &footer[..2]);
            match client.try_with::<()>("RESTORE damaged 0", (payload, "REPLACE")) {
                Ok(()) => {
                    use_and_copy(&mut client);
                    true
                }
                Err(error) => {
                    assert!(error.to_string().contains("Bad data format"), "{error}");
                    false
                }
            }
        };
        assert!(restores(value));
        // The first ten bytes name the type, and are the server's to check.
        for at in 10..value.len() {
            let cut = &value[..at.min(value.len() - 2)];
            assert!(!(restores(cut) && is_checked), "{key} cut at {at}");
            for flip in [0x01, 0x80] {
                let mut damaged = value.to_vec();
                damaged[at] ^= flip;
                assert!(!(restores(&damaged) && is_checked), "{key} changed at {at}");
            }
        }
    }
    client.run("DEL damaged");
    let digest = client.digest();
    server.save_and_restart();
    assert_eq!(server.client().digest(), digest);
}

fn use_and_copy(client: &mut Client) {
    if client.try_with::<()>("BF.ADD damaged", "item:0").is_ok() {
        assert_holds(client, "damaged", 0..1);
    }
    let payload: Vec<u8> = client.get("DUMP damaged");
    client.get_with::<()>("RESTORE damaged 0", (payload, "REPLACE"));
}

/// RedisBloom's header and data for so many full sub-filters of one byte.
fn classic_chunks(links: u32) -> Vec<(String, Vec<u8>)> {
    let mut header = u64::from(links).to_le_bytes().to_vec();
    header.extend([links, 5, 1].map(u32::to_le_bytes).concat());
    for _ in 0..links {
        header.extend([1, 8, 1].map(u64::to_le_bytes).concat());
        header.extend([0.1, 5.0].map(f64::to_le_bytes).concat());
        header.extend(1_u32.to_le_bytes());
        header.extend(1_u64.to_le_bytes());
        header.push(0);
    }
    vec![
        ("1".into(), header),
        ((links + 1).to_string(), vec![0; links as usize]),
    ]
}

/// The same in our format, with sub-filters of one line.
fn blocked_chunks(links: u32) -> Vec<(String, Vec<u8>)> {
    let mut header = b"brfilt\x01\0\0\0\0\0".to_vec();
    header.extend(0.1_f64.to_le_bytes());
    header.extend(1_u64.to_le_bytes());
    header.extend([1, 0, 0, 1, 0, 0, links].map(u32::to_le_bytes).concat());
    let mut data = vec![0; 12];
    for _ in 0..links {
        header.extend(1_u64.to_le_bytes());
        header.extend(1e-9_f64.to_le_bytes());
        header.extend([1, 0, 0, 0, 1, 8, 0]);
        data.extend(1_u64.to_le_bytes());
    }
    data.resize(data.len() + 64 * links as usize, 0);
    let seal = |(number, chunk): (u64, Vec<u8>)| {
        let mut crc = flate2::Crc::new();
        crc.update(&chunk);
        let cursor = 1 << 52 | number;
        (
            cursor.to_string(),
            [&chunk[..], &crc.sum().to_le_bytes()].concat(),
        )
    };
    [(1, header), (0xff_ffff, data)].map(seal).into()
}

#[test]
fn a_filter_never_grows_more_sub_filters_than_a_restart_would_load() {
    let mut server = Server::start();
    for (key, chunks, most) in [
        ("classic", classic_chunks as fn(_) -> _, 1100),
        ("blocked", blocked_chunks, 1024),
    ] {
        let mut client = server.client();
        let refusal = client.error_with("BF.LOADCHUNK over", &chunks(most + 1)[0]);
        assert_eq!(refusal, "ERR received bad data");
        client.load_chunks("BF", key, &chunks(most));
        let added = client.try_with::<bool>("BF.ADD", (key, "a"));
        server.save_and_restart();
        assert!(
            added
                .unwrap_err()
                .to_string()
                .contains("cannot grow further")
        );
    }
}
