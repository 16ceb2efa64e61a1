//! Commands for one key's node, encoded and ready to send.

use crc16::{State, XMODEM};
use redis::{Arg, Cmd, cmd};

pub struct Request {
    pub(super) bytes: Vec<u8>,
    pub(super) replies: usize,
    pub(super) slot: u16,
    pub(super) writes: bool,
}

impl Request {
    /// For the node of the command's first argument.
    pub fn read(command: &Cmd) -> Self {
        Self {
            bytes: command.get_packed_command(),
            replies: 1,
            slot: match command.args_iter().nth(1) {
                Some(Arg::Simple(key)) => slot_of(key),
                _ => 0,
            },
            writes: false,
        }
    }

    pub fn write(command: &Cmd) -> Self {
        Self {
            writes: true,
            ..Self::read(command)
        }
    }

    /// MULTI, the commands and EXEC, for the node of `key`. Its reply is EXEC's.
    pub fn transaction<'a>(key: &[u8], commands: impl IntoIterator<Item = &'a Cmd>) -> Self {
        let mut request = Self::write(&cmd("MULTI")).at(key);
        let mut push = |command: &Cmd| {
            command.write_packed_command(&mut request.bytes);
            request.replies += 1;
        };
        commands.into_iter().for_each(&mut push);
        push(&cmd("EXEC"));
        request
    }

    /// For the node of this key instead.
    pub fn at(self, key: &[u8]) -> Self {
        Self {
            slot: slot_of(key),
            ..self
        }
    }
}

/// A key's cluster slot: that of its hash tag, if it has one.
pub fn slot_of(key: &[u8]) -> u16 {
    let tag = memchr::memchr(b'{', key).and_then(|open| {
        let rest = &key[open + 1..];
        Some(&rest[..memchr::memchr(b'}', rest)?])
    });
    slot_of_whole(tag.filter(|tag| !tag.is_empty()).unwrap_or(key))
}

pub fn slot_of_whole(bytes: &[u8]) -> u16 {
    State::<XMODEM>::calculate(bytes) % 16_384
}
