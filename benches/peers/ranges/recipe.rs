//! How an address's record is found without a module: a sorted set of range ends, scored by
//! address, whose members name a hash with the range's start and fields. The first member at or above
//! the address is the candidate, and the client checks its start. Only IPv4 fits a score.

use bloomrange_iptable::Entry;
use bloomrange_testkit::{Config, Server};

use super::checked::{Checked, encode_reply};
use super::lookups::Probe;
use super::tables::used_memory;

pub const NAME: &str = "a sorted set and hashes";

/// A server that holds the ranges, and the bytes that they take.
pub fn load(entries: &[Entry<'_>]) -> (Server, f64) {
    let server = Config::bare().start();
    let before = used_memory(&server);
    for entries in entries.chunks(100_000) {
        let mut work = Checked::default();
        for entry in entries {
            let (start, member) = start_and_member(entry);
            let last = entry.range.last_bits().to_string();
            work.push(&["ZADD", "ends", &last, &member], b":1\r\n");
            let mut words = Vec::from(["HSET", &member, "start", &start].map(str::as_bytes));
            words.extend(entry.fields.clone().flat_map(|(name, value)| [name, value]));
            work.push(&words, format!(":{}\r\n", words.len() / 2 - 1).as_bytes());
        }
        work.time(&server);
    }
    let bytes = used_memory(&server) - before;
    (server, bytes)
}

pub fn get(server: &Server, probes: &[Probe<'_>], names: &[&str]) -> f64 {
    let mut work = Checked::default();
    for probe in probes {
        let ((start, member), score) = (start_and_member(probe.entry), probe.address.bits());
        let score = score.to_string();
        work.requests
            .push(&["ZRANGEBYSCORE", "ends", &score, "+inf", "LIMIT", "0", "1"]);
        encode_reply(&mut work.expected, &[Some(&member)]);
        work.requests
            .push(&[&["HMGET", &member, "start"], names].concat());
        let values = [vec![Some(start.as_bytes())], probe.values(names)].concat();
        encode_reply(&mut work.expected, &values);
    }
    work.time(server)
}

fn start_and_member(entry: &Entry<'_>) -> (String, String) {
    let start = entry.range.first_bits();
    (start.to_string(), format!("r:{start}"))
}
