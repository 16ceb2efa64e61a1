//! Commands with the replies that they must get.

use bloomrange_iptable::Address;
use bloomrange_testkit::Server;

use crate::timing::Requests;

pub const NIL: &[u8] = b"$-1\r\n";

/// Appends an array of strings and nils.
pub fn encode_reply(reply: &mut Vec<u8>, strings: &[Option<impl AsRef<[u8]>>]) {
    reply.extend(format!("*{}\r\n", strings.len()).bytes());
    for string in strings {
        let Some(string) = string.as_ref().map(AsRef::as_ref) else {
            reply.extend(NIL);
            continue;
        };
        reply.extend(format!("${}\r\n", string.len()).bytes());
        reply.extend(string.iter().chain(b"\r\n"));
    }
}

/// What a lookup with `FIELDS` finds: `None` in a gap.
pub type Found<V> = Option<Vec<Option<V>>>;

#[derive(Default)]
pub struct Checked {
    pub requests: Requests,
    pub expected: Vec<u8>,
}

impl Checked {
    pub fn push(&mut self, words: &[impl AsRef<[u8]>], reply: &[u8]) {
        self.requests.push(words);
        self.expected.extend(reply);
    }

    pub fn expect(&mut self, found: &Found<impl AsRef<[u8]>>) {
        match found {
            Some(values) => encode_reply(&mut self.expected, values),
            None => self.expected.extend(NIL),
        }
    }

    /// One `IPRANGE.MGET` on the table `t`.
    pub fn push_mget(&mut self, lookups: &[(Address, Found<impl AsRef<[u8]>>)], names: &[&str]) {
        let addresses: Vec<_> = lookups.iter().map(|lookup| lookup.0.to_string()).collect();
        let addresses: Vec<_> = addresses.iter().map(String::as_str).collect();
        let words = [&["IPRANGE.MGET", "t"], &addresses[..], &["FIELDS"], names].concat();
        self.push(&words, format!("*{}\r\n", lookups.len()).as_bytes());
        lookups.iter().for_each(|(_, found)| self.expect(found));
    }

    /// The server's CPU time in nanoseconds.
    pub fn time(&self, server: &Server) -> f64 {
        let timed = self.requests.time(server);
        assert!(
            timed.replies == self.expected,
            "the server gave a wrong answer"
        );
        timed.nanoseconds
    }
}
