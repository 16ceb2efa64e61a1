//! One socket that speaks RESP2.
//!
//! The `redis` crate's own connection cannot choose the TLS name, and gives up on a read that a
//! signal interrupts, as Ctrl-Z and `fg` do. `read_until`, `read_exact` and `write_all` go on.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use redis::{Cmd, Value};
use socket2::Socket;

use super::tls::Tls;
use super::url::Address;

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// These bound what a program that is no Redis server can make us do.
const MAX_LINE_BYTES: u64 = 1 << 20;
const MAX_DEPTH: usize = 16;

trait Stream: Read + Write {}

impl<T: Read + Write> Stream for T {}

pub struct Connection {
    stream: BufReader<Box<dyn Stream>>,
    /// A second handle on the stream's socket, for its timeouts.
    socket: Socket,
    line: Vec<u8>,
}

impl Connection {
    pub fn open(address: &Address, tls: Option<&Tls>) -> io::Result<Self> {
        let (socket, stream): (Socket, Box<dyn Stream>) = match address {
            Address::Unix(path) => {
                let stream = UnixStream::connect(path)?;
                (stream.try_clone()?.into(), Box::new(stream))
            }
            Address::Tcp { host, port } => {
                let stream = connect(host, *port)?;
                let socket = stream.try_clone()?.into();
                match tls {
                    Some(tls) => (socket, Box::new(tls.wrap(stream, host)?)),
                    None => (socket, Box::new(stream)),
                }
            }
        };
        let connection = Self {
            stream: BufReader::with_capacity(64 << 10, stream),
            socket,
            line: Vec::new(),
        };
        connection.set_timeout(CONNECT_TIMEOUT)?;
        Ok(connection)
    }

    pub fn set_timeout(&self, timeout: Duration) -> io::Result<()> {
        self.socket.set_read_timeout(Some(timeout))?;
        self.socket.set_write_timeout(Some(timeout))
    }

    pub fn call(&mut self, command: &Cmd) -> io::Result<Value> {
        self.write(&command.get_packed_command())?;
        self.read()
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.stream.get_mut().write_all(bytes)?;
        loop {
            match self.stream.get_mut().flush() {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                flushed => return flushed,
            }
        }
    }

    pub fn read(&mut self) -> io::Result<Value> {
        self.read_within(MAX_DEPTH)
    }

    fn read_within(&mut self, depth: usize) -> io::Result<Value> {
        self.line.clear();
        let mut limited = self.stream.by_ref().take(MAX_LINE_BYTES);
        limited.read_until(b'\n', &mut self.line)?;
        let Some([kind, rest @ ..]) = self.line.strip_suffix(b"\r\n") else {
            return Err(closed());
        };
        let number = str::from_utf8(rest).ok().and_then(|text| text.parse().ok());
        match (kind, number) {
            (b':', Some(number)) => Ok(Value::Int(number)),
            (b'$', Some(length @ 0..)) => self.read_string(length.cast_unsigned()),
            (b'*', Some(length @ 0..)) if depth > 0 => {
                let mut elements = Vec::with_capacity(length.min(1 << 16) as usize);
                for _ in 0..length {
                    elements.push(self.read_within(depth - 1)?);
                }
                Ok(Value::Array(elements))
            }
            _ => redis::parse_redis_value(&self.line)
                .map_err(|_| io::Error::new(ErrorKind::InvalidData, "the reply is not Redis's")),
        }
    }

    fn read_string(&mut self, length: u64) -> io::Result<Value> {
        let mut bytes = Vec::with_capacity(length.min(32 << 20) as usize);
        self.stream.by_ref().take(length).read_to_end(&mut bytes)?;
        self.stream.read_exact(&mut [0; 2]).map_err(|_| closed())?;
        Ok(Value::BulkString(bytes))
    }
}

fn closed() -> io::Error {
    io::Error::new(ErrorKind::UnexpectedEof, "the server closed it")
}

/// Tries each address of the host.
fn connect(host: &str, port: u16) -> io::Result<TcpStream> {
    let mut outcome = Err(ErrorKind::AddrNotAvailable.into());
    for address in (host, port).to_socket_addrs()? {
        outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, CONNECT_TIMEOUT));
    }
    outcome.and_then(|stream| stream.set_nodelay(true).map(|()| stream))
}
