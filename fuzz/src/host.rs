//! Stands in for the module's `host` layer, with RDB values in a plain byte string.

use std::ffi::CStr;
use std::marker::PhantomData;

use crate::error::Result;

pub trait Value: Sized + 'static {
    fn registrations() -> &'static [Registration];
    fn registration(&self) -> &'static Registration {
        &Self::registrations()[0]
    }
    fn save(&self, rdb: &mut RdbWriter);
    fn load(rdb: &mut RdbReader, kind: &Registration, version: u32) -> Result<Self>;
    fn rewrite(&self, aof: &mut AofWriter);
    fn digest(&self, digest: &mut Digest);
    fn memory(&self) -> usize;
    fn copy(&self) -> Option<Self>;
    fn defrag(&mut self, defrag: &mut Defrag) -> bool;
}

pub struct Registration {
    pub version: u32,
}

impl Registration {
    pub const fn new(_name: &CStr, version: u32, _label: &str) -> Self {
        Self { version }
    }
}

#[derive(Default)]
pub struct RdbWriter(pub Vec<u8>);

impl RdbWriter {
    pub fn unsigned(&mut self, number: u64) {
        self.0.extend(number.to_le_bytes());
    }

    pub fn double(&mut self, number: f64) {
        self.unsigned(number.to_bits());
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.unsigned(bytes.len() as u64);
        self.0.extend(bytes);
    }
}

pub struct RdbReader<'a> {
    pub rest: &'a [u8],
    /// Whether to end each string with its right checksum, which no fuzzer would find.
    pub mend_checksums: bool,
}

impl RdbReader<'_> {
    pub fn unsigned(&mut self) -> Result<u64> {
        let (number, rest) = self.rest.split_first_chunk().ok_or("cut short")?;
        self.rest = rest;
        Ok(u64::from_le_bytes(*number))
    }

    pub fn double(&mut self) -> Result<f64> {
        self.unsigned().map(f64::from_bits)
    }

    pub fn bytes(&mut self) -> Result<Box<[u8]>> {
        let length = self.unsigned()? as usize;
        let mut bytes: Box<[u8]> = self.rest.split_off(..length).ok_or("cut short")?.into();
        if self.mend_checksums
            && let Some((body, checksum)) = bytes.split_last_chunk_mut()
        {
            *checksum = crc32fast::hash(body).to_le_bytes();
        }
        Ok(bytes)
    }
}

pub enum Part<'a> {
    Bytes(&'a [u8]),
    Integer(u64),
}

/// Each cursor and chunk, as the `chunks` target reads them.
#[derive(Default)]
pub struct AofWriter(pub RdbWriter);

impl AofWriter {
    pub fn emit(&mut self, _command: &CStr, parts: &[Part<'_>]) {
        for part in parts {
            match *part {
                Part::Bytes(bytes) => self.0.bytes(bytes),
                Part::Integer(number) => self.0.unsigned(number),
            }
        }
    }
}

#[derive(Default, Debug, PartialEq)]
pub struct Digest(u32);

impl Digest {
    pub fn bytes(&mut self, bytes: &[u8]) {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.0);
        hasher.update(bytes);
        self.0 = hasher.finalize();
    }
}

pub struct Defrag;

impl Defrag {
    pub fn relocate<T>(&mut self, _boxed: &mut Box<T>) {}
    pub fn relocate_slice<T>(&mut self, _boxed: &mut Box<[T]>) {}
    pub fn set_cursor(&mut self, _cursor: u64) {}

    pub fn cursor(&self) -> u64 {
        0
    }

    pub fn should_stop(&self) -> bool {
        false
    }
}

pub struct Context;

impl Context {
    pub fn now(&self) -> u64 {
        crate::samples::NOW
    }

    pub fn is_replayed(&self) -> bool {
        false
    }
}

pub struct Key<'a>(PhantomData<&'a ()>);

impl Key<'_> {
    pub fn get<T>(&self) -> Result<Option<&T>> {
        Ok(None)
    }
}

pub const SLOW_TO_FREE: usize = 4 << 20;

pub fn drop_in_background<T>(_value: T) {}
