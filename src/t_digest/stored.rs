//! A t-digest as a key's value: `bf-layout` chooses how it is saved.

use bloomrange_base::{Defragmenter, Limit, RdbReader, RdbWriter, Result, StoredType, Value};
use bloomrange_bloom::Kind;
use bloomrange_sketches::t_digest::TDigest;

use crate::settings;

pub struct Stored(pub TDigest);

impl Value for Stored {
    const TYPES: &'static [&'static StoredType] = TDigest::TYPES;

    fn save(&self, rdb: &mut impl RdbWriter) {
        match settings::default_spec().kind == Kind::Classic {
            true => self.0.save_compressed(rdb),
            false => self.0.save(rdb),
        }
    }

    fn load(
        rdb: &mut impl RdbReader,
        stored_type: &StoredType,
        version: u32,
        limit: &impl Limit,
    ) -> Result<Self> {
        TDigest::load(rdb, stored_type, version, limit).map(Self)
    }

    fn digest(&self, digest: impl FnMut(&[u8])) {
        self.0.digest(digest);
    }

    fn memory(&self) -> u64 {
        self.0.memory()
    }

    fn try_clone(&self) -> Option<Self> {
        self.0.try_clone().map(Self)
    }

    fn defragment(&mut self, cursor: u64, defragmenter: &mut impl Defragmenter) -> Option<u64> {
        self.0.defragment(cursor, defragmenter)
    }
}
