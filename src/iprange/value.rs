//! The `br-ranges` type: what a key holds, and how the server saves, copies and frees it.

use bloomrange_base::catalog::IP_TABLE;
use bloomrange_base::{
    Chunk, Defragmenter, Error, Limit, RdbReader, RdbWriter, Result, StoredType, Value,
};
use bloomrange_host::{Call, Key};
use bloomrange_iptable::{Limits, Stored, Table};

const UNFINISHED: &str =
    "ERR the table is still being loaded: send its remaining chunks, or delete the key";

pub struct Ranges(pub Stored);

impl Ranges {
    pub fn table_mut(&mut self) -> Result<&mut Table> {
        self.0.table_mut().ok_or(UNFINISHED.into())
    }
}

/// `None` for a missing key.
#[inline]
pub fn table<'a>(key: &'a Key<'_>) -> Result<Option<&'a Table>> {
    let ranges = key.get::<Ranges>()?;
    ranges
        .map(|ranges| ranges.0.table().ok_or(UNFINISHED.into()))
        .transpose()
}

/// The time for a read. Where nothing expires, any time will do, and the clock is not asked.
#[inline]
pub fn now_for(context: &Call, table: Option<&Table>) -> u64 {
    if table.is_some_and(Table::has_expiries) {
        context.now()
    } else {
        0
    }
}

pub fn refusal(cause: impl std::error::Error) -> Error {
    format!("ERR {cause}").into()
}

/// Tries a write under the clients' limits, and again without them if it is a replayed one. Asking
/// where a command came from is costly, and a refused write changes nothing.
pub fn within_limits<T, E: std::error::Error>(
    context: &Call,
    mut write: impl FnMut(&Limits) -> std::result::Result<T, E>,
) -> Result<T> {
    match write(&Limits::CLIENT) {
        Err(_) if context.is_replayed() => write(&Limits::STORED),
        outcome => outcome,
    }
    .map_err(refusal)
}

/// In an RDB value it precedes each chunk, and [`end_mark`] follows the last.
const CHUNK_FOLLOWS: u64 = 1;

fn end_mark(stored: &Stored) -> u64 {
    if stored.table().is_some() { 0 } else { 2 }
}

impl Value for Ranges {
    const TYPES: &'static [&'static StoredType] = &[&IP_TABLE];

    fn save(&self, rdb: &mut impl RdbWriter) {
        for chunk in self.0.chunks() {
            rdb.unsigned(CHUNK_FOLLOWS);
            rdb.bytes(&chunk.data);
        }
        rdb.unsigned(end_mark(&self.0));
    }

    fn load(
        rdb: &mut impl RdbReader,
        _: &StoredType,
        version: u32,
        _: &impl Limit,
    ) -> Result<Self> {
        if version != IP_TABLE.version {
            return Err(format!("version {version} needs a newer bloomrange").into());
        }
        let mut load: Option<Stored> = None;
        loop {
            let loaded = match (rdb.unsigned()?, load) {
                (CHUNK_FOLLOWS, None) => {
                    Stored::from_first_chunk(None, &rdb.bytes()?, &Limits::STORED)
                }
                (CHUNK_FOLLOWS, Some(mut stored)) => stored
                    .load_chunk(None, &rdb.bytes()?, &Limits::STORED)
                    .map(|()| stored),
                (mark, Some(stored)) if mark == end_mark(&stored) => return Ok(Self(stored)),
                _ => return Err("a chunk is missing".into()),
            };
            load = Some(loaded.map_err(|cause| cause.to_string())?);
        }
    }

    fn chunks(&self) -> impl Iterator<Item = Chunk> {
        self.0.chunks().map(|chunk| Chunk {
            cursor: chunk.cursor.cast_unsigned(),
            data: chunk.data,
        })
    }

    fn digest(&self, mut digest: impl FnMut(&[u8])) {
        self.0.chunks().for_each(|chunk| digest(&chunk.data));
    }

    fn memory(&self) -> u64 {
        self.0.memory() as u64
    }

    fn try_clone(&self) -> Option<Self> {
        Some(Self(self.0.clone()))
    }

    fn defragment(&mut self, cursor: u64, defragmenter: &mut impl Defragmenter) -> Option<u64> {
        self.0.defragment(cursor, &mut Adapter(defragmenter))
    }
}

struct Adapter<'a, D>(&'a mut D);

impl<D: Defragmenter> bloomrange_iptable::Defragmenter for Adapter<'_, D> {
    fn move_slice<T>(&mut self, block: &mut Box<[T]>) {
        self.0.move_slice(block);
    }

    fn move_box<T>(&mut self, block: &mut Box<T>) {
        self.0.move_box(block);
    }

    fn out_of_time(&mut self) -> bool {
        self.0.out_of_time()
    }
}
