//! Filters and unfinished loads as the values of keys.

use bloomrange_base::{
    Chunk, Defragmenter, Limit, RdbReader, RdbWriter, Result, StoredType, Value, catalog,
};

use super::classic::codec;
use super::filter::{Body, Filter, either};
use super::layout::defragment;
use super::upload::{Progress, Upload};

impl Value for Filter {
    const TYPES: &'static [&'static StoredType] = &[&catalog::CUCKOO, &catalog::CLASSIC_CUCKOO];

    fn stored_type(&self) -> &'static StoredType {
        Self::TYPES[usize::from(self.is_classic())]
    }

    fn save(&self, rdb: &mut impl RdbWriter) {
        match &self.0 {
            Body::Nested(_) => save_chunks(rdb, self.chunks()),
            Body::Classic(filter) => codec::save(filter, rdb),
        }
    }

    fn load(
        rdb: &mut impl RdbReader,
        stored_type: &StoredType,
        version: u32,
        limit: &impl Limit,
    ) -> Result<Self> {
        if *stored_type == catalog::CLASSIC_CUCKOO {
            return codec::load(rdb, version, limit).map(|filter| Self(Body::Classic(filter)));
        }
        match load_chunks(rdb, stored_type, version, limit)? {
            Progress::Whole(filter) if !filter.is_classic() => Ok(filter),
            _ => Err("it is not a whole nested cuckoo filter".into()),
        }
    }

    fn chunks(&self) -> impl Iterator<Item = Chunk> {
        self.chunks_up_to(None, u64::MAX)
    }

    #[inline]
    fn memory(&self) -> u64 {
        size_of::<Self>() as u64 + either!(&self.0, filter => filter.memory())
    }

    fn try_clone(&self) -> Option<Self> {
        match &self.0 {
            Body::Nested(filter) => filter.try_clone().map(Body::Nested),
            Body::Classic(filter) => filter.try_clone().map(Body::Classic),
        }
        .map(Self)
    }

    fn defragment(&mut self, _cursor: u64, defragmenter: &mut impl Defragmenter) -> Option<u64> {
        either!(&mut self.0, filter => defragment(&mut filter.tables, defragmenter));
        None
    }
}

impl Value for Upload {
    const TYPES: &'static [&'static StoredType] = &[&catalog::CUCKOO_UPLOAD];

    fn save(&self, rdb: &mut impl RdbWriter) {
        save_chunks(rdb, self.chunks());
    }

    fn load(
        rdb: &mut impl RdbReader,
        stored_type: &StoredType,
        version: u32,
        limit: &impl Limit,
    ) -> Result<Self> {
        match load_chunks(rdb, stored_type, version, limit)? {
            Progress::Partial(upload) => Ok(upload),
            Progress::Whole(_) => Err("it is not an unfinished load".into()),
        }
    }

    /// They bring another upload as far as this one.
    fn chunks(&self) -> impl Iterator<Item = Chunk> {
        (self.filter.iter()).flat_map(|filter| filter.chunks_up_to(self.dump, self.received))
    }

    fn memory(&self) -> u64 {
        let beside_filter = size_of::<Self>() - size_of::<Filter>();
        beside_filter as u64 + self.filter.as_ref().map_or(0, Filter::memory)
    }

    fn try_clone(&self) -> Option<Self> {
        Some(Self {
            filter: Some(self.filter.as_ref()?.try_clone()?),
            ..*self
        })
    }

    /// It is soon a filter or gone.
    fn defragment(&mut self, _cursor: u64, _defragmenter: &mut impl Defragmenter) -> Option<u64> {
        None
    }
}

/// Each cursor and chunk, then a cursor of 0.
fn save_chunks(rdb: &mut impl RdbWriter, chunks: impl Iterator<Item = Chunk>) {
    for Chunk { cursor, data } in chunks {
        rdb.unsigned(cursor);
        rdb.bytes(&data);
    }
    rdb.unsigned(0);
}

fn load_chunks(
    rdb: &mut impl RdbReader,
    stored_type: &StoredType,
    version: u32,
    limit: &impl Limit,
) -> Result<Progress> {
    if version != stored_type.version {
        return Err(format!("format version {version} needs a newer bloomrange").into());
    }
    let mut progress = Upload::begin(rdb.unsigned()?, &rdb.bytes()?, limit)?;
    loop {
        match (rdb.unsigned()?, &mut progress) {
            (0, _) => return Ok(progress),
            (cursor, Progress::Partial(upload)) => {
                if let Some(filter) = upload.push(cursor, &rdb.bytes()?)? {
                    progress = Progress::Whole(filter);
                }
            }
            (_, Progress::Whole(_)) => return Err("a chunk follows the last".into()),
        }
    }
}
