//! The fields that a module's value is made of, in RDB files and `DUMP` payloads.
//!
//! A `Vec<u8>` is a writer and a byte slice is a reader, in a plain encoding of their own, so that
//! a value can be saved and loaded without a server.

use crate::error::Result;

pub trait RdbWriter {
    fn unsigned(&mut self, number: u64);

    fn double(&mut self, number: f64);

    fn bytes(&mut self, bytes: &[u8]);

    /// The servers store it as the unsigned number with the same bits.
    fn signed(&mut self, number: i64) {
        self.unsigned(number.cast_unsigned());
    }
}

pub trait RdbReader {
    fn unsigned(&mut self) -> Result<u64>;

    fn double(&mut self) -> Result<f64>;

    /// Keep the buffer where you can: a copy would double the peak memory.
    fn bytes(&mut self) -> Result<Box<[u8]>>;

    fn signed(&mut self) -> Result<i64> {
        self.unsigned().map(u64::cast_signed)
    }
}

impl RdbWriter for Vec<u8> {
    fn unsigned(&mut self, number: u64) {
        self.extend(number.to_le_bytes());
    }

    fn double(&mut self, number: f64) {
        self.unsigned(number.to_bits());
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.unsigned(bytes.len() as u64);
        self.extend(bytes);
    }
}

const CUT_SHORT: &str = "the data is cut short";

impl RdbReader for &[u8] {
    fn unsigned(&mut self) -> Result<u64> {
        let (number, rest) = self.split_first_chunk().ok_or(CUT_SHORT)?;
        *self = rest;
        Ok(u64::from_le_bytes(*number))
    }

    fn double(&mut self) -> Result<f64> {
        self.unsigned().map(f64::from_bits)
    }

    fn bytes(&mut self) -> Result<Box<[u8]>> {
        let length = self.unsigned()? as usize;
        Ok(self.split_off(..length).ok_or(CUT_SHORT)?.into())
    }
}
