//! RedisBloom's stored form.
//!
//! ```text
//! unsigned k, width and depth; double decay
//! a string of the cells
//! a string of the heap. An entry is u32 fingerprint, u32 length of the item, 8 zeros,
//!     u32 count, 4 bytes of padding
//! a string for each entry: its item, and a zero byte
//! ```
//!
//! RedisBloom ignores the padding. The first entry's holds our count of contests, so that a loaded
//! copy goes on to draw the same chances as the original.

use bloomrange_base::catalog::TOP_K;
use bloomrange_base::{Defragmenter, Limit, RdbReader, RdbWriter, Result, StoredType, Value};

use super::decay::Decay;
use super::heap::Heap;
use super::sketch::{Cell, STORED_ENTRY_BYTES, Shape, TopK};
use crate::grid::Grid;
use crate::stored::{check_version, try_copy};

type StoredEntry = [[u8; 4]; STORED_ENTRY_BYTES / 4];

const FINGERPRINT: usize = 0;
const LENGTH: usize = 1;
const COUNT: usize = 4;
const PADDING: usize = 5;

impl Value for TopK {
    const TYPES: &'static [&'static StoredType] = &[&TOP_K];

    fn save(&self, rdb: &mut impl RdbWriter) {
        rdb.unsigned(self.heap.k().into());
        rdb.unsigned(self.grid.width);
        rdb.unsigned(self.grid.depth);
        rdb.double(self.decay.base);
        rdb.bytes(&self.cells);

        let mut entries = vec![StoredEntry::default(); self.heap.k() as usize];
        for (stored, entry) in entries.iter_mut().zip(self.heap.entries()) {
            if let Some((member, count)) = entry {
                stored[FINGERPRINT] = member.fingerprint.to_le_bytes();
                stored[LENGTH] = (member.item.len() as u32).to_le_bytes();
                stored[COUNT] = count.to_le_bytes();
            }
        }
        entries[0][PADDING] = self.contests.to_le_bytes();
        rdb.bytes(entries.as_flattened().as_flattened());

        let mut terminated = Vec::new();
        for entry in self.heap.entries() {
            terminated.clear();
            terminated.extend(entry.map_or(&[][..], |(member, _)| &member.item));
            terminated.push(0);
            rdb.bytes(&terminated);
        }
    }

    fn load(
        rdb: &mut impl RdbReader,
        stored_type: &StoredType,
        version: u32,
        limit: &impl Limit,
    ) -> Result<Self> {
        check_version(stored_type, version)?;
        let k = u32::try_from(rdb.unsigned()?).ok().filter(|&k| k > 0);
        let k = k.ok_or("k is out of range")?;
        let (width, depth, decay) = (rdb.unsigned()?, rdb.unsigned()?, rdb.double()?);
        let grid = Grid { width, depth };
        if !Decay::is_valid(decay) {
            return Err("the decay is out of range".into());
        }
        grid.check_depth(limit)?;
        Shape { k, grid, decay }.admit(limit)?;
        let cells = rdb.bytes()?;
        grid.check_cells::<Cell>(&cells)?;

        let entries = rdb.bytes()?;
        let entries: &[StoredEntry] = bytemuck::try_cast_slice(&entries).unwrap_or_default();
        if entries.len() != k as usize {
            return Err("the heap does not have k entries".into());
        }
        let mut heap = Heap::new(k)?;
        for (position, entry) in entries.iter().enumerate() {
            let [fingerprint, count] = [entry[FINGERPRINT], entry[COUNT]].map(u32::from_le_bytes);
            let terminated = rdb.bytes()?;
            let (_, item) = terminated.split_last().ok_or("an item has no end")?;
            heap.restore(position, item.into(), fingerprint, count);
        }
        Ok(Self {
            grid,
            cells,
            heap,
            contests: u32::from_le_bytes(entries[0][PADDING]),
            decay: Decay::new(decay),
        })
    }

    fn memory(&self) -> u64 {
        self.bytes()
    }

    fn try_clone(&self) -> Option<Self> {
        Some(Self {
            cells: try_copy(&self.cells)?,
            heap: self.heap.try_clone()?,
            decay: self.decay.clone(),
            ..*self
        })
    }

    fn defragment(&mut self, cursor: u64, defragmenter: &mut impl Defragmenter) -> Option<u64> {
        if cursor == 0 {
            defragmenter.move_slice(&mut self.cells);
        }
        self.heap.defragment(cursor, defragmenter)
    }
}
