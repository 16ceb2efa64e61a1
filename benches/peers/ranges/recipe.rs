//! How an address's record is found without a module: a sorted set of range ends, scored by
//! address. The first member at or above the address is the candidate, and the client checks its
//! start. Only IPv4 fits a score.

use bloomrange_testkit::Server;

use super::geo::Row;
use super::{Checked, encode_reply, used_memory};

#[derive(Clone, Copy, PartialEq)]
pub enum Recipe {
    /// Members name a hash with the start and the fields.
    SetAndHashes,
    /// Members hold the start and the values.
    SetAlone,
}

impl Recipe {
    /// A server that holds the rows, and the bytes that they take.
    pub fn load(self, rows: &[Row]) -> (Server, f64) {
        let server = bloomrange_testkit::Config::bare().start();
        let before = used_memory(&server);
        for rows in rows.chunks(100_000) {
            let mut work = Checked::default();
            for row in rows {
                let (member, last) = (self.member(row), row.range.last_bits().to_string());
                work.requests.push(&["ZADD", "ends", &last, &member]);
                work.expected.extend(b":1\r\n");
                if self == Self::SetAndHashes {
                    let start = row.range.first_bits().to_string();
                    let mut words = vec!["HSET", &member, "start", &start];
                    words.extend(row.fields.iter().flat_map(|(name, value)| [&**name, value]));
                    work.requests.push(&words);
                    work.expected
                        .extend(format!(":{}\r\n", 1 + row.fields.len()).bytes());
                }
            }
            work.time(&server);
        }
        let bytes = used_memory(&server) - before;
        (server, bytes)
    }

    /// Asks for all of each row's fields.
    pub fn lookups(self, probes: &[(u128, &Row)]) -> Checked {
        let mut work = Checked::default();
        for (address, row) in probes {
            let member = self.member(row);
            work.requests.push(&[
                "ZRANGEBYSCORE",
                "ends",
                &address.to_string(),
                "+inf",
                "LIMIT",
                "0",
                "1",
            ]);
            encode_reply(&mut work.expected, &[&member]);
            if self == Self::SetAndHashes {
                let start = row.range.first_bits().to_string();
                let (mut words, mut values) = (vec!["HMGET", &member, "start"], vec![&*start]);
                for (name, value) in row.fields.iter() {
                    words.push(name);
                    values.push(value);
                }
                work.requests.push(&words);
                encode_reply(&mut work.expected, &values);
            }
        }
        work
    }

    fn member(self, row: &Row) -> String {
        let start = row.range.first_bits();
        match self {
            Self::SetAndHashes => format!("r:{start}"),
            Self::SetAlone => row
                .fields
                .iter()
                .fold(start.to_string(), |all, (_, value)| all + "|" + value),
        }
    }
}
