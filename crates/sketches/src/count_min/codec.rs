//! RedisBloom's stored form: width, depth and count as unsigned numbers, then the counters as one string.

use bloomrange_base::catalog::COUNT_MIN;
use bloomrange_base::{Defragmenter, Limit, RdbReader, RdbWriter, Result, StoredType, Value};

use super::sketch::{CountMin, Counter, MAX_COUNT};
use crate::grid::Grid;
use crate::stored::{check_version, try_copy};

impl Value for CountMin {
    const TYPES: &'static [&'static StoredType] = &[&COUNT_MIN];

    fn save(&self, rdb: &mut impl RdbWriter) {
        rdb.unsigned(self.grid.width);
        rdb.unsigned(self.grid.depth);
        rdb.unsigned(self.count);
        rdb.bytes(&self.counters);
    }

    fn load(
        rdb: &mut impl RdbReader,
        stored_type: &StoredType,
        version: u32,
        limit: &impl Limit,
    ) -> Result<Self> {
        check_version(stored_type, version)?;
        let (width, depth) = (rdb.unsigned()?, rdb.unsigned()?);
        let grid = Grid { width, depth };
        // RedisBloom lets the count run into the sign bit.
        let count = rdb.unsigned()?.min(MAX_COUNT);
        grid.check_depth(limit)?;
        grid.admit::<Counter>(size_of::<Self>() as u64, limit)?;
        let counters = rdb.bytes()?;
        grid.check_cells::<Counter>(&counters)?;
        Ok(Self {
            grid,
            count,
            counters,
        })
    }

    fn memory(&self) -> u64 {
        (size_of::<Self>() + self.counters.len()) as u64
    }

    fn try_clone(&self) -> Option<Self> {
        Some(Self {
            counters: try_copy(&self.counters)?,
            ..*self
        })
    }

    fn defragment(&mut self, _cursor: u64, defragmenter: &mut impl Defragmenter) -> Option<u64> {
        defragmenter.move_slice(&mut self.counters);
        None
    }
}
