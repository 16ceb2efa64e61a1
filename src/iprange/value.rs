//! The `br-ranges` type: what a key holds, and how the server saves, copies and frees it.

use bloomrange_iptable::{Defragmenter, Limits, Stored, Table};

use crate::error::{Error, Result};
use crate::host::{
    AofWriter, Context, Defrag, Digest, Key, Part, RdbReader, RdbWriter, Registration,
    SLOW_TO_FREE, Value, drop_in_background,
};

const RDB_VERSION: u32 = 1;
static TYPE: [Registration; 1] = [Registration::new(c"br-ranges", RDB_VERSION, "ip_table")];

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
pub fn now_for(context: &Context, table: Option<&Table>) -> u64 {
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
    context: &Context,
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
    fn registrations() -> &'static [Registration] {
        &TYPE
    }

    fn save(&self, rdb: &mut RdbWriter) {
        for chunk in self.0.chunks() {
            rdb.unsigned(CHUNK_FOLLOWS);
            rdb.bytes(&chunk.data);
        }
        rdb.unsigned(end_mark(&self.0));
    }

    fn load(rdb: &mut RdbReader, _: &Registration, version: u32) -> Result<Self> {
        if version != RDB_VERSION {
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

    fn rewrite(&self, aof: &mut AofWriter) {
        for chunk in self.0.chunks() {
            let parts = [
                Part::Integer(chunk.cursor.cast_unsigned()),
                Part::Bytes(&chunk.data),
            ];
            aof.emit(c"IPRANGE.LOADCHUNK", &parts);
        }
    }

    fn digest(&self, digest: &mut Digest) {
        self.0.chunks().for_each(|chunk| digest.bytes(&chunk.data));
    }

    fn memory(&self) -> usize {
        self.0.memory()
    }

    fn copy(&self) -> Option<Self> {
        Some(Self(self.0.clone()))
    }

    fn defrag(&mut self, defrag: &mut Defrag) -> bool {
        let resume_at = self.0.defragment(defrag.cursor(), defrag);
        defrag.set_cursor(resume_at.unwrap_or(0));
        resume_at.is_some()
    }
}

/// `DEL`, expiry, and the `RENAME` that ends an import all free on the main thread by default.
impl Drop for Ranges {
    fn drop(&mut self) {
        if self.0.memory() >= SLOW_TO_FREE {
            drop_in_background(std::mem::take(&mut self.0));
        }
    }
}

impl Defragmenter for Defrag {
    fn move_slice<T>(&mut self, block: &mut Box<[T]>) {
        self.relocate_slice(block);
    }

    fn move_box<T>(&mut self, block: &mut Box<T>) {
        self.relocate(block);
    }

    fn out_of_time(&mut self) -> bool {
        self.should_stop()
    }
}
