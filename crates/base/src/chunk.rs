//! A value in bounded pieces, as `SCANDUMP` gives them and `LOADCHUNK` takes them.

use std::ops::Range;

/// `cursor` goes back into `SCANDUMP` for the next chunk, and with `data` into `LOADCHUNK`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Chunk {
    pub cursor: u64,
    pub data: Vec<u8>,
}

/// A chunk is cut short, or fails its checksum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damaged;

/// Ends the data with its CRC-32.
pub fn seal(data: &mut Vec<u8>) {
    data.extend(crc32fast::hash(data).to_le_bytes());
}

/// Little-endian fields, from the bytes that have not been read.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    /// Checks and drops the CRC-32 that [`seal`] added.
    pub fn sealed(data: &'a [u8]) -> Result<Self, Damaged> {
        let (body, checksum) = data.split_last_chunk().ok_or(Damaged)?;
        let is_whole = crc32fast::hash(body).to_le_bytes() == *checksum;
        is_whole.then_some(Self(body)).ok_or(Damaged)
    }

    fn take<const N: usize>(&mut self) -> Result<[u8; N], Damaged> {
        let (field, rest) = self.0.split_first_chunk().ok_or(Damaged)?;
        self.0 = rest;
        Ok(*field)
    }

    pub fn u8(&mut self) -> Result<u8, Damaged> {
        self.take().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Result<u16, Damaged> {
        self.take().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32, Damaged> {
        self.take().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Result<u64, Damaged> {
        self.take().map(u64::from_le_bytes)
    }

    pub fn f64(&mut self) -> Result<f64, Damaged> {
        self.take().map(f64::from_le_bytes)
    }
}

/// For arrays that are sent end to end. Given the length of each in turn, it says which part of
/// that array lies in `range` of the whole.
pub fn cutter(range: Range<u64>) -> impl FnMut(usize) -> Range<usize> {
    let mut passed = 0;
    move |length| {
        let within = |offset: u64| offset.saturating_sub(passed).min(length as u64) as usize;
        let part = within(range.start)..within(range.end);
        passed += length as u64;
        part
    }
}
