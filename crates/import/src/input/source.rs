//! One file's bytes, which can be looked at before they are read.

use std::io::{self, Cursor, Read};

use anyhow::{Context, Result};

use crate::memory;

/// How much of a file that is held whole is read between two checks of memory.
const STEP_BYTES: u64 = 8 << 20;

/// One file's bytes, out of any archive that held them.
pub struct Source<'a> {
    /// Escaped, ready to print.
    pub name: String,
    /// Its own name, without folders, if it is a member of an archive.
    pub member: Option<String>,
    bytes: Box<dyn Read + 'a>,
    peeked: Vec<u8>,
}

impl<'a> Source<'a> {
    pub(crate) fn new(name: String, bytes: impl Read + 'a) -> Self {
        Self {
            name,
            member: None,
            bytes: Box::new(bytes),
            peeked: Vec::new(),
        }
    }

    /// Reads no further than the first byte that differs, so a slow pipe is not kept waiting.
    /// In the signature, `?` is any byte.
    pub(crate) fn starts_with(&mut self, signature: &[u8]) -> io::Result<bool> {
        for (index, byte) in signature.iter().enumerate() {
            let found = self.peek(index + 1)?.get(index);
            if !found.is_some_and(|found| found == byte || *byte == b'?') {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// At least the first `length` bytes, or all of a shorter file.
    pub fn peek(&mut self, length: usize) -> io::Result<&[u8]> {
        let missing = length.saturating_sub(self.peeked.len()) as u64;
        let mut more = self.bytes.by_ref().take(missing);
        more.read_to_end(&mut self.peeked)?;
        Ok(&self.peeked)
    }

    /// The same file, with its bytes passed through a decoder.
    pub(crate) fn decoded<R: Read + 'a>(
        mut self,
        decode: impl FnOnce(Box<dyn Read + 'a>) -> io::Result<R>,
    ) -> io::Result<Self> {
        let peeked = Cursor::new(std::mem::take(&mut self.peeked));
        self.bytes = Box::new(decode(Box::new(peeked.chain(self.bytes)))?);
        Ok(self)
    }

    /// Whether it is a member of an archive, with a name that starts with a dot.
    pub(crate) fn is_hidden(&self) -> bool {
        self.member
            .as_ref()
            .is_some_and(|name| name.starts_with('.'))
    }

    /// All of it, if that fits in memory.
    pub(crate) fn into_bytes(self) -> Result<Vec<u8>> {
        let (name, mut bytes) = (self.name.clone(), Vec::new());
        read_to_end(self.into_reader(), &mut bytes).context(name)?;
        Ok(bytes)
    }

    pub fn into_reader(self) -> impl Read + 'a {
        Cursor::new(self.peeked).chain(self.bytes)
    }
}

/// Appends the rest of a reader's bytes, if they fit in memory.
pub fn read_to_end(mut reader: impl Read, bytes: &mut Vec<u8>) -> io::Result<()> {
    while reader.by_ref().take(STEP_BYTES).read_to_end(bytes)? as u64 == STEP_BYTES {
        memory::check()?;
    }
    Ok(())
}
