//! A filter as the value of a key.

use bloomrange_base::upload::{Chunked, load_whole, save_chunks};
use bloomrange_base::{
    Chunk, Defragmenter, Limit, RdbReader, RdbWriter, Result, StoredType, Value, catalog,
};

use super::classic::codec;
use super::filter::{Body, Filter, either};
use super::layout::defragment;
use super::upload::Progress;

impl Value for Filter {
    const TYPES: &'static [&'static StoredType] = &[&catalog::CUCKOO, &catalog::CLASSIC_CUCKOO];

    fn stored_type(&self) -> &'static StoredType {
        Self::TYPES[usize::from(self.is_classic())]
    }

    fn save(&self, rdb: &mut impl RdbWriter) {
        match &self.0 {
            Body::Nested(_) => save_chunks(self, rdb),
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
        load_whole(rdb, stored_type, version, limit)
    }

    fn chunks(&self) -> impl Iterator<Item = Chunk> {
        self.chunks_so_far(Progress::WHOLE)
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
