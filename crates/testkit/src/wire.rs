//! A connection that shows replies byte for byte, and costs a benchmark almost nothing.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

/// Appends one command in the wire protocol.
pub fn encode<T: AsRef<[u8]>>(request: &mut Vec<u8>, words: &[T]) {
    write!(request, "*{}\r\n", words.len()).unwrap();
    for word in words {
        write!(request, "${}\r\n", word.as_ref().len()).unwrap();
        request.extend_from_slice(word.as_ref());
        request.extend_from_slice(b"\r\n");
    }
}

pub struct Wire(BufReader<TcpStream>);

impl Wire {
    pub fn connect(port: u16) -> Self {
        let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        stream.set_nodelay(true).unwrap();
        Self(BufReader::with_capacity(1 << 18, stream))
    }

    pub fn call<T: AsRef<[u8]>>(&mut self, words: &[T]) -> Vec<u8> {
        let (mut request, mut reply) = (Vec::new(), Vec::new());
        encode(&mut request, words);
        self.send(&request);
        self.receive(&mut reply);
        reply
    }

    pub fn send(&mut self, request: &[u8]) {
        self.0.get_mut().write_all(request).unwrap();
    }

    /// Appends one whole reply.
    pub fn receive(&mut self, reply: &mut Vec<u8>) {
        let mut awaited = 1;
        while awaited > 0 {
            let start = reply.len();
            assert!(
                self.0.read_until(b'\n', reply).unwrap() > 0,
                "the server hung up"
            );
            let length = || {
                str::from_utf8(&reply[start + 1..reply.len() - 2])
                    .ok()?
                    .parse::<u64>()
                    .ok()
            };
            awaited -= 1;
            match reply[start] {
                b'*' | b'~' | b'>' => awaited += length().unwrap_or(0),
                b'%' => awaited += 2 * length().unwrap_or(0),
                b'$' | b'=' => {
                    let rest = length().map_or(0, |length| length + 2);
                    self.0.by_ref().take(rest).read_to_end(reply).unwrap();
                }
                _ => {}
            }
        }
    }
}
