//! A filter as the value of a key.

use bloomrange_base::catalog::{BLOCKED_FILTER, CLASSIC_FILTER};
use bloomrange_base::upload::{load_whole, save_chunks};
use bloomrange_base::{
    Chunk, Defragmenter, Limit, RdbReader, RdbWriter, Result, StoredType, Value,
};

use super::native;
use super::redisbloom::rdb as redisbloom;
use crate::filter::{Body, Filter};

impl Value for Filter {
    const TYPES: &'static [&'static StoredType] = &[&BLOCKED_FILTER, &CLASSIC_FILTER];

    /// RedisBloom ignores option bits that it does not know, so only classic bits may bear its name.
    fn stored_type(&self) -> &'static StoredType {
        Self::TYPES[usize::from(self.is_classic())]
    }

    fn save(&self, rdb: &mut impl RdbWriter) {
        match self.classic_header() {
            Some(header) => redisbloom::save(rdb, &header, self.arrays()),
            None => save_chunks(self, rdb),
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
        load_whole(rdb, stored_type, version, limit)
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
