//! What the fuzz targets share. Each file in `src/bin` is a target.

use std::fs;
use std::path::Path;

use bloomrange_base::{
    AtMost, Chunk, Error, RdbReader, RdbWriter, Reallocate, Result, Unlimited, Value,
};

pub const NOW: u64 = 1_700_000_000_000;

/// Larger values only make the runs slow.
pub const MAX_BYTES: u64 = 64 << 10;
pub const SMALL: AtMost = AtMost(MAX_BYTES);

/// Takes the function that checks an input, and the inputs to start from.
#[macro_export]
macro_rules! target {
    ($check:expr, $seeds:expr) => {
        libfuzzer_sys::fuzz_target!(
            init: $crate::write_seeds(env!("CARGO_BIN_NAME"), $seeds),
            |input: &[u8]| $check(input)
        );
    };
}

/// libFuzzer reads its corpus only after this has run.
pub fn write_seeds(target: &str, seeds: Vec<Vec<u8>>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("corpus")
        .join(target);
    fs::create_dir_all(&folder).unwrap();
    for (number, seed) in seeds.iter().enumerate() {
        fs::write(folder.join(format!("seed-{number}")), seed).unwrap();
    }
}

/// An input whose first byte says what the rest is.
pub fn seed(kind: u8, rest: impl AsRef<[u8]>) -> Vec<u8> {
    [&[kind], rest.as_ref()].concat()
}

/// As [`Input::load`] reads it.
pub fn saved(value: &impl Value) -> Vec<u8> {
    let mut rdb = Vec::new();
    value.save(&mut rdb);
    rdb
}

/// As [`Input::chunks`] reads them.
pub fn chunked(value: &impl Value) -> Vec<u8> {
    let mut fields = Vec::new();
    for chunk in value.chunks() {
        fields.unsigned(chunk.cursor);
        RdbWriter::bytes(&mut fields, &chunk.data);
    }
    fields
}

/// The fuzzer's bytes as RDB fields.
pub struct Input<'a> {
    pub rest: &'a [u8],
    /// Whether to end each string with its right CRC-32, which no fuzzer would find.
    pub mend_checksums: bool,
}

impl Input<'_> {
    /// A value of the type at this index of `T::TYPES`.
    pub fn load<T: Value>(&mut self, index: usize, version: u32) -> Option<T> {
        T::load(self, T::TYPES[index], version, &SMALL).ok()
    }

    pub fn chunks(mut self) -> impl Iterator<Item = Chunk> {
        std::iter::from_fn(move || {
            let (cursor, data) = (self.unsigned().ok()?, self.bytes().ok()?.into());
            Some(Chunk { cursor, data })
        })
    }
}

impl RdbReader for Input<'_> {
    fn unsigned(&mut self) -> Result<u64> {
        self.rest.unsigned()
    }

    fn double(&mut self) -> Result<f64> {
        self.rest.double()
    }

    fn bytes(&mut self) -> Result<Box<[u8]>> {
        let mut bytes = RdbReader::bytes(&mut self.rest)?;
        if self.mend_checksums
            && let Some((body, checksum)) = bytes.split_last_chunk_mut()
        {
            *checksum = crc32fast::hash(body).to_le_bytes();
        }
        Ok(bytes)
    }
}

fn digest(value: &impl Value) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    value.digest(|bytes| hasher.update(bytes));
    hasher.finalize()
}

/// A value that saves but does not load would keep the server from starting.
pub fn survives<T: Value>(value: &mut T) {
    let mut cursor = Some(0);
    while let Some(from) = cursor {
        cursor = value.defragment(from, &mut Reallocate);
    }
    let (mut rdb, stored) = (&saved(value)[..], value.stored_type());
    let loaded = T::load(&mut rdb, stored, stored.version, &Unlimited).unwrap();
    assert!(rdb.is_empty());
    assert_eq!(digest(&loaded), digest(value));
    assert_eq!(digest(&value.try_clone().unwrap()), digest(value));
}

/// An error line must be short and printable, whatever the arguments held.
pub fn assert_is_text<T>(outcome: Result<T>) {
    if let Err(Error::Text(line)) = outcome {
        let is_text = line.bytes().all(|byte| (b' '..=b'~').contains(&byte));
        assert!(is_text && line.len() < 512, "{line:?}");
    }
}
