//! Filters and unfinished loads as the values of keys.

use bloomrange_base::catalog::{BLOCKED_FILTER, CLASSIC_FILTER, FILTER_UPLOAD};
use bloomrange_base::{
    Chunk, Defragmenter, Limit, RdbReader, RdbWriter, Result, StoredType, Value,
};

use super::native;
use super::redisbloom::rdb as redisbloom;
use super::upload::{Loaded, Upload};
use crate::filter::{Body, Filter};
use crate::spec::FORMAT_VERSION;

impl Value for Filter {
    const TYPES: &'static [&'static StoredType] = &[&BLOCKED_FILTER, &CLASSIC_FILTER];

    /// RedisBloom ignores option bits that it does not know, so only classic bits may bear its name.
    fn stored_type(&self) -> &'static StoredType {
        Self::TYPES[usize::from(self.is_classic())]
    }

    fn save(&self, rdb: &mut impl RdbWriter) {
        match self.classic_header() {
            Some(header) => redisbloom::save(rdb, &header, self.arrays()),
            None => save_chunks(rdb, self.chunks()),
        }
    }

    fn load(
        rdb: &mut impl RdbReader,
        stored_type: &StoredType,
        version: u32,
        limit: &impl Limit,
    ) -> Result<Self> {
        if *stored_type == CLASSIC_FILTER {
            return redisbloom::load(rdb, version);
        }
        match load_chunks(rdb, version, limit)? {
            Loaded::Whole(filter) if !filter.is_classic() => Ok(filter),
            _ => Err("it is not a whole blocked filter".into()),
        }
    }

    /// Equal filters give equal chunks.
    fn chunks(&self) -> impl Iterator<Item = Chunk> {
        self.chunks_up_to(self.stream_length(), 0)
    }

    fn digest(&self, mut digest: impl FnMut(&[u8])) {
        match self.classic_header() {
            Some(header) => digest(&header.without_inert_fields().encode()),
            None => digest(&[native::header(self, 0), native::counts(self)].concat()),
        }
        self.arrays().for_each(digest);
    }

    #[inline]
    fn memory(&self) -> u64 {
        self.bytes_held()
    }

    fn try_clone(&self) -> Option<Self> {
        Some(Self::from(match &self.body {
            Body::Blocked(chain) => Body::Blocked(chain.try_clone().ok()?),
            Body::Classic(chain) => Body::Classic(chain.try_clone().ok()?),
            Body::Window(window) => Body::Window(Box::new(window.try_clone().ok()?)),
        }))
    }

    fn defragment(&mut self, _cursor: u64, defragmenter: &mut impl Defragmenter) -> Option<u64> {
        match &mut self.body {
            Body::Blocked(chain) => chain.defragment(defragmenter),
            Body::Classic(chain) => chain.defragment(defragmenter),
            Body::Window(window) => {
                defragmenter.move_box(window);
                window.defragment(defragmenter);
            }
        }
        None
    }

    #[inline]
    fn next_expiry(&self) -> Option<u64> {
        match &self.body {
            Body::Window(window) => window.next_expiry(),
            _ => None,
        }
    }
}

impl Value for Upload {
    const TYPES: &'static [&'static StoredType] = &[&FILTER_UPLOAD];

    fn save(&self, rdb: &mut impl RdbWriter) {
        save_chunks(rdb, self.chunks());
    }

    fn load(
        rdb: &mut impl RdbReader,
        _: &StoredType,
        version: u32,
        limit: &impl Limit,
    ) -> Result<Self> {
        match load_chunks(rdb, version, limit)? {
            Loaded::Partial(upload) => Ok(upload),
            Loaded::Whole(_) => Err("it is not an unfinished load".into()),
        }
    }

    /// The chunks that bring another upload as far as this one.
    fn chunks(&self) -> impl Iterator<Item = Chunk> {
        self.filter.chunks_up_to(self.received, self.stamp)
    }

    fn digest(&self, mut digest: impl FnMut(&[u8])) {
        digest(&self.received.to_le_bytes());
        self.filter.digest(digest);
    }

    fn memory(&self) -> u64 {
        self.filter.memory() + (size_of::<Self>() - size_of::<Filter>()) as u64
    }

    fn try_clone(&self) -> Option<Self> {
        let filter = self.filter.try_clone()?;
        Some(Self { filter, ..*self })
    }

    /// It is soon a filter or gone, so nothing is worth moving.
    fn defragment(&mut self, _cursor: u64, _: &mut impl Defragmenter) -> Option<u64> {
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

fn load_chunks(rdb: &mut impl RdbReader, version: u32, limit: &impl Limit) -> Result<Loaded> {
    if version != u32::from(FORMAT_VERSION) {
        return Err(format!("format version {version} needs a newer bloomrange").into());
    }
    let mut loaded = Upload::begin(rdb.unsigned()?, &rdb.bytes()?, limit)?;
    loop {
        match (rdb.unsigned()?, &mut loaded) {
            (0, _) => return Ok(loaded),
            (cursor, Loaded::Partial(upload)) => {
                if let Some(filter) = upload.push(cursor, &rdb.bytes()?, limit)? {
                    loaded = Loaded::Whole(filter);
                }
            }
            (_, Loaded::Whole(_)) => return Err("a chunk follows the last".into()),
        }
    }
}
