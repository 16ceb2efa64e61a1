//! Filters and unfinished loads as Redis types.

use bloomrange_bloom::{Chunk, FORMAT_VERSION, Filter, Progress, Relocator, Unlimited, Upload};

use super::redisbloom_rdb;
use crate::error::Result;
use crate::host::{AofWriter, Defrag, Digest, Part, RdbReader, RdbWriter, Registration, Value};

static FILTER: [Registration; 2] = [
    Registration::new(c"br-filter", FORMAT_VERSION as u32, "blocked_filter"),
    // RedisBloom ignores option bits that it does not know, so only classic bits may bear its name.
    Registration::new(c"MBbloom--", redisbloom_rdb::VERSION, "classic_filter"),
];

static UPLOAD: [Registration; 1] = [Registration::new(
    c"br-upload",
    FORMAT_VERSION as u32,
    "filter_upload",
)];

impl Value for Filter {
    fn registrations() -> &'static [Registration] {
        &FILTER
    }

    fn registration(&self) -> &'static Registration {
        &FILTER[usize::from(self.is_classic())]
    }

    fn save(&self, rdb: &mut RdbWriter) {
        match self.classic_header() {
            Some(header) => redisbloom_rdb::save(rdb, &header, self.arrays()),
            None => save_chunks(rdb, self.chunks()),
        }
    }

    fn load(rdb: &mut RdbReader, kind: &Registration, version: u32) -> Result<Self> {
        if std::ptr::eq(kind, &FILTER[1]) {
            return redisbloom_rdb::load(rdb, version);
        }
        match load_chunks(rdb, version)? {
            Progress::Whole(filter) if !filter.is_classic() => Ok(filter),
            _ => Err("it is not a whole blocked filter".into()),
        }
    }

    fn rewrite(&self, aof: &mut AofWriter) {
        rewrite_chunks(aof, self.chunks());
    }

    fn digest(&self, digest: &mut Digest) {
        self.digest(|bytes| digest.bytes(bytes));
    }

    #[inline]
    fn memory(&self) -> usize {
        self.memory() as usize
    }

    fn copy(&self) -> Option<Self> {
        self.try_clone().ok()
    }

    fn defrag(&mut self, defrag: &mut Defrag) -> bool {
        self.relocate(defrag);
        false
    }
}

impl Value for Upload {
    fn registrations() -> &'static [Registration] {
        &UPLOAD
    }

    fn save(&self, rdb: &mut RdbWriter) {
        save_chunks(rdb, self.chunks());
    }

    fn load(rdb: &mut RdbReader, _kind: &Registration, version: u32) -> Result<Self> {
        match load_chunks(rdb, version)? {
            Progress::Partial(upload) => Ok(upload),
            Progress::Whole(_) => Err("it is not an unfinished load".into()),
        }
    }

    fn rewrite(&self, aof: &mut AofWriter) {
        rewrite_chunks(aof, self.chunks());
    }

    fn digest(&self, digest: &mut Digest) {
        self.digest(|bytes| digest.bytes(bytes));
    }

    fn memory(&self) -> usize {
        self.memory() as usize
    }

    fn copy(&self) -> Option<Self> {
        self.try_clone().ok()
    }

    /// It is soon a filter or gone.
    fn defrag(&mut self, _defrag: &mut Defrag) -> bool {
        false
    }
}

impl Relocator for Defrag {
    fn value<T>(&mut self, boxed: &mut Box<T>) {
        self.relocate(boxed);
    }

    fn slice<T>(&mut self, boxed: &mut Box<[T]>) {
        self.relocate_slice(boxed);
    }
}

/// Each cursor and chunk, then a cursor of 0.
fn save_chunks(rdb: &mut RdbWriter, chunks: impl Iterator<Item = Chunk>) {
    for Chunk { cursor, data } in chunks {
        rdb.unsigned(cursor);
        rdb.bytes(&data);
    }
    rdb.unsigned(0);
}

fn load_chunks(rdb: &mut RdbReader, version: u32) -> Result<Progress> {
    if version != u32::from(FORMAT_VERSION) {
        return Err(format!("format version {version} needs a newer bloomrange").into());
    }
    let mut progress = Upload::begin(rdb.unsigned()?, &rdb.bytes()?, &Unlimited)?;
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

fn rewrite_chunks(aof: &mut AofWriter, chunks: impl Iterator<Item = Chunk>) {
    for Chunk { cursor, data } in chunks {
        aof.emit(
            c"BF.LOADCHUNK",
            &[Part::Integer(cursor), Part::Bytes(&data)],
        );
    }
}
