//! What the two layouts have in common, so that one set of loops serves both.

use bloomrange_base::{Defragmenter, Limit, NoMemory};

pub trait Table {
    type Hash: Copy;
    /// An item's fingerprint and its two buckets.
    type Probe: Copy;

    fn probe(&self, hash: Self::Hash) -> Self::Probe;

    fn prefetch(&self, probe: Self::Probe);

    /// Once the buckets of a group of adds are on their way, asks for what those may evict to.
    fn prefetch_evictions(&self, _hashes: &[Self::Hash]) {}

    fn holds(&self, probe: Self::Probe) -> bool;

    fn count(&self, probe: Self::Probe) -> u64;

    /// The bytes of its buckets.
    fn array(&mut self) -> &mut Box<[u8]>;
}

pub type HashOf<L> = <<L as Layout>::Table as Table>::Hash;

pub trait Layout {
    type Table: Table;

    fn hash(&self, item: &[u8]) -> HashOf<Self>;

    /// Oldest first. There is always one.
    fn tables(&self) -> &[Self::Table];

    /// The table that the next add tries first.
    fn target(&self) -> &Self::Table;

    /// A quicker way to do what `add` would, for some of the first hashes. Returns for how many.
    fn add_run(&mut self, _hashes: &[HashOf<Self>]) -> usize {
        0
    }

    /// Adds one copy, or changes nothing.
    fn add(&mut self, hash: HashOf<Self>, rules: Adding, limit: &impl Limit)
    -> Result<(), Refusal>;
}

/// The rules of one call that adds.
#[derive(Clone, Copy, Debug)]
pub struct Adding {
    /// Skips the items that exist.
    pub only_new: bool,
    /// A classic filter grows no further than this, where limits bind.
    pub max_tables: u32,
}

impl Adding {
    pub const COPIES: Self = Self {
        only_new: false,
        max_tables: u32::MAX,
    };
    pub const ONLY_NEW: Self = Self {
        only_new: true,
        ..Self::COPIES
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Added,
    /// Under `only_new`.
    Present,
    Refused,
}

/// Why an item was not added.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("Filter is full")]
    Full,
    #[error("Maximum expansions reached")]
    TooManyTables,
    #[error("ERR Insufficient memory: {0}")]
    NoMemory(#[from] NoMemory),
}

/// The arrays of dropped tables. Large ones are slow to free, so the caller chooses where.
pub type Freed = Vec<Box<[u8]>>;

/// Changes a boxed list's length. Tables are boxed so that they can be defragmented.
pub fn resize<T, R>(tables: &mut Box<[T]>, change: impl FnOnce(&mut Vec<T>) -> R) -> R {
    let mut list = std::mem::take(tables).into_vec();
    let result = change(&mut list);
    *tables = list.into();
    result
}

pub fn drop_newest(tables: &mut Box<[impl Table]>, freed: &mut Freed) {
    let newest = resize(tables, Vec::pop);
    freed.extend(newest.map(|mut table| std::mem::take(table.array())));
}

pub fn defragment(tables: &mut Box<[impl Table]>, defragmenter: &mut impl Defragmenter) {
    /// A larger array has pages of its own, and would be slow to move.
    const SMALL: usize = 64 << 10;
    defragmenter.move_slice(tables);
    for array in tables.iter_mut().map(Table::array) {
        if array.len() < SMALL {
            defragmenter.move_slice(array);
        }
    }
}

/// Pages that are all zeros stay untouched in the copy.
pub fn try_copy(array: &[u8]) -> Option<Box<[u8]>> {
    let mut copy = bloomrange_base::zeroed(array.len() as u64).ok()?;
    bloomrange_base::unite(&mut copy, array);
    Some(copy)
}
