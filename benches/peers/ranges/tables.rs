//! Putting tables into a server, reading them back, and weighing them.

use std::path::Path;
use std::process::Command;

use bloomrange_base::Unlimited;
use bloomrange_iptable::{Address, Builder, Entry, Family, Range, Stored};
use bloomrange_testkit::{Server, built};

use super::checked::Checked;

/// Loads ranges whose records have the one field `v`, and returns the server's CPU nanoseconds.
pub fn load(
    server: &Server,
    key: &str,
    rows: impl Iterator<Item = (Range, String, Option<u64>)>,
) -> f64 {
    let mut builder = Builder::new();
    for (range, value, expires_at) in rows {
        let record = builder.record(&[(b"v", value.as_bytes())]).unwrap();
        builder.add(range, record, expires_at).unwrap();
    }
    let mut work = Checked::default();
    for chunk in builder.finish().unwrap().chunks() {
        let cursor = chunk.cursor.to_string();
        let words = [
            b"IPRANGE.LOADCHUNK",
            key.as_bytes(),
            cursor.as_bytes(),
            &chunk.data,
        ];
        work.push(&words, b"+OK\r\n");
    }
    work.time(server)
}

/// A server with the file as the table `t`, and the bytes that it takes.
pub fn import(path: &Path) -> (Server, f64) {
    let server = warm_server();
    let before = used_memory(&server);
    let output = Command::new(built("bloomrange"))
        .args(["import", "-u", &server.url(), "t"])
        .arg(path)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let bytes = used_memory(&server) - before;
    (server, bytes)
}

/// A copy of the server's table.
pub fn fetch(server: &Server, key: &str) -> Stored {
    let chunks = server.client().dump_chunks("IPRANGE", key);
    let mut stored = Stored::from_first_chunk(None, &chunks[0].1, &Unlimited).unwrap();
    for (_, data) in &chunks[1..] {
        stored.load_chunk(None, data, &Unlimited).unwrap();
    }
    stored
}

pub fn entries(stored: &Stored, family: Family) -> Vec<Entry<'_>> {
    let all = stored.table().unwrap().entries_after(None);
    all.filter(|entry| entry.range.family() == family).collect()
}

/// A server that has already paid for the statistics that it keeps on each command it has run.
pub fn warm_server() -> Server {
    let server = Server::start();
    load(
        &server,
        "warm",
        [(Address::v4(0).into(), String::new(), None)].into_iter(),
    );
    server.client().run("IPRANGE.SET warm 1");
    used_memory(&server);
    server
}

/// Once the buffers of closed connections are gone.
pub fn used_memory(server: &Server) -> f64 {
    let mut client = server.client();
    bloomrange_testkit::wait_until("others disconnect", || {
        client.info_number("connected_clients") == 1
    });
    client.info_number("used_memory") as f64
}

/// A permutation of the numbers below `2^bits`.
pub fn scatter(number: u32, bits: u32) -> u32 {
    let mix =
        |x: u32, odd: u32| (x ^ x >> (bits / 2)).wrapping_mul(odd) & (u32::MAX >> (32 - bits));
    mix(mix(number, 0x85eb_ca6b), 0xc2b2_ae35)
}

/// The address of ban `n`.
pub fn banned(n: u32) -> Address {
    Address::v4(scatter(n, 32))
}

/// The milliseconds that ban `n` lasts: anything from an hour to three days more.
pub fn ban_life(n: u32) -> u64 {
    3_600_000 + u64::from(scatter(!n, 32)) % (3 * 86_400_000)
}
