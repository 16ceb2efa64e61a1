//! Lookups in the table `t`, with the replies that they must get, and timing them beside a peer.

use bloomrange_iptable::{Address, Entry, Family};
use bloomrange_testkit::Server;

use super::checked::{Checked, NIL, encode_reply};
use crate::report::{Costs, ROUNDS};

const PROBES: usize = 200_000;
const BULK_CALL: usize = 10_000;

/// An address, and the range that holds it.
pub struct Probe<'a> {
    pub address: Address,
    pub entry: &'a Entry<'a>,
}

impl<'a> Probe<'a> {
    pub fn values(&self, names: &[&str]) -> Vec<Option<&'a [u8]>> {
        values(self.entry, names)
    }
}

pub fn values<'a>(entry: &Entry<'a>, names: &[&str]) -> Vec<Option<&'a [u8]>> {
    let field = |name: &&str| {
        entry
            .fields
            .clone()
            .find(|field| field.0 == name.as_bytes())
    };
    names.iter().map(|name| Some(field(name)?.1)).collect()
}

/// Does some lookups, checks their answers, and returns the nanoseconds that they took.
pub type Way<'a> = &'a dyn Fn(&[Probe<'_>]) -> f64;

/// Each way's cost for one address in each round. Every round has fresh addresses, drawn evenly
/// from the ranges: ones drawn from the whole space would mostly hit a few wide, cached ranges.
pub fn time<const N: usize>(entries: &[Entry<'_>], ways: [Way<'_>; N]) -> [Vec<f64>; N] {
    let (mut costs, mut random) = ([const { Vec::new() }; N], fastrand::Rng::with_seed(2));
    for _ in 0..ROUNDS {
        for (way, costs) in ways.iter().zip(&mut costs) {
            let probe = |_| {
                let entry = &entries[random.usize(..entries.len())];
                let bits = random.u128(entry.range.first_bits()..=entry.range.last_bits());
                let address = match entry.range.family() {
                    Family::V4 => Address::v4(bits as u32),
                    Family::V6 => Address::v6(bits),
                };
                Probe { address, entry }
            };
            costs.push(way(&Vec::from_iter((0..PROBES).map(probe))) / PROBES as f64);
        }
    }
    costs
}

pub fn against(ours: &[f64], peer: &[f64]) -> Costs {
    Costs {
        ours: ours.to_vec(),
        peer: peer.to_vec(),
    }
}

pub fn whole_records(server: &Server, probes: &[Probe<'_>]) -> f64 {
    let mut work = Checked::default();
    for Probe { address, entry } in probes {
        work.requests
            .push(&["IPRANGE.GET", "t", &address.to_string()]);
        let range = entry.range.text();
        let fields = entry.fields.clone().flat_map(|(name, value)| [name, value]);
        let record = [b"range", range.as_bytes()].into_iter().chain(fields);
        encode_reply(&mut work.expected, &Vec::from_iter(record.map(Some)));
    }
    work.time(server)
}

pub fn on_missing_key(server: &Server, probes: &[Probe<'_>]) -> f64 {
    let mut work = Checked::default();
    for probe in probes {
        work.requests
            .push(&["IPRANGE.GET", "missing", &probe.address.to_string()]);
        work.expected.extend(NIL);
    }
    work.time(server)
}

pub fn get(server: &Server, probes: &[Probe<'_>], names: &[&str]) -> f64 {
    let mut work = Checked::default();
    for probe in probes {
        let address = probe.address.to_string();
        work.requests
            .push(&[&["IPRANGE.GET", "t", &address, "FIELDS"], names].concat());
        encode_reply(&mut work.expected, &probe.values(names));
    }
    work.time(server)
}

pub fn mget(server: &Server, probes: &[Probe<'_>], names: &[&str]) -> f64 {
    let mut work = Checked::default();
    for probes in probes.chunks(100) {
        let addresses = probes
            .iter()
            .map(|probe| (probe.address, Some(probe.values(names))));
        work.push_mget(&Vec::from_iter(addresses), names);
    }
    work.time(server)
}

/// `BULKGET LINES`.
pub fn bulk(server: &Server, probes: &[Probe<'_>], names: &[&str]) -> f64 {
    let mut work = Checked::default();
    for probes in probes.chunks(BULK_CALL) {
        let (payload, reply) = lines(probes, names);
        let head = ["IPRANGE.BULKGET", "t", "LINES", &payload, "FIELDS"];
        work.requests.push(&[&head, names].concat());
        work.expected
            .extend(format!("${}\r\n", reply.len()).bytes());
        work.expected.extend(reply.iter().chain(b"\r\n"));
    }
    work.time(server)
}

/// The addresses as lines, and a line of values for each.
pub fn lines(probes: &[Probe<'_>], names: &[&str]) -> (String, Vec<u8>) {
    let (mut payload, mut reply) = (String::new(), Vec::new());
    for probe in probes {
        payload += &format!("{}\n", probe.address);
        reply.push(b'1');
        for value in probe.values(names) {
            reply.push(b'\t');
            reply.extend(value.unwrap_or_default());
        }
        reply.push(b'\n');
    }
    (payload, reply)
}
