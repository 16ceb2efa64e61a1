//! IP range tables beside the recipes that plain Redis offers.

mod geo;
mod recipe;
mod scale;
mod shapes;

use bloomrange_iptable::{Builder, Range};
use bloomrange_testkit::Server;

use crate::timing::Requests;

pub use geo::run as targets;
pub use scale::run as scale;
pub use shapes::run as shapes;

const NIL: &[u8] = b"$-1\r\n";

/// Appends an array of bulk strings, which looks the same in a reply as in a request.
fn encode_reply(reply: &mut Vec<u8>, strings: &[impl AsRef<[u8]>]) {
    bloomrange_testkit::encode(reply, strings);
}

/// Commands with the replies that they must get.
#[derive(Default)]
struct Checked {
    requests: Requests,
    expected: Vec<u8>,
}

impl Checked {
    /// The server's CPU time in nanoseconds.
    fn time(&self, server: &Server) -> f64 {
        let timed = self.requests.time(server);
        assert!(
            timed.replies == self.expected,
            "the server gave a wrong answer"
        );
        timed.nanoseconds
    }
}

/// Loads ranges whose records have the one field `v`, and returns the server's CPU nanoseconds.
fn load(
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
        work.requests.push(&[
            b"IPRANGE.LOADCHUNK",
            key.as_bytes(),
            cursor.as_bytes(),
            &chunk.data,
        ]);
        work.expected.extend(b"+OK\r\n");
    }
    work.time(server)
}

/// Once the buffers of closed connections are gone.
fn used_memory(server: &Server) -> f64 {
    let mut client = server.client();
    bloomrange_testkit::wait_until("others disconnect", || {
        client.info_number("connected_clients") == 1
    });
    client.info_number("used_memory") as f64
}
