//! Hand-made filters at the bounds of what loads.

use bloomrange_testkit::Server;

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
